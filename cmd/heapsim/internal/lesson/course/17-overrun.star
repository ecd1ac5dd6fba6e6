# One byte too many breaks a later, unrelated free
# This lesson makes mistakes on purpose, so "heapsim run" reports them.
heap(raw=True)

def copy(text):
    p = malloc(len(text))  # the bug: no room for the NUL
    strcpy(p, text)
    return p

print("""## A bug that hides

This lesson makes mistakes on purpose. It runs raw, with no tracker, as a C
program does. Here is the bug: no room for the NUL that ends a string.

    def copy(text):
        p = malloc(len(text))
        strcpy(p, text)
        return p

We call name = copy("hello"), and then score = malloc(20).
""")
name = copy("hello")
score = malloc(20)
hexdump(name - 4, 20)
expect(peek(score - 4, 1) == b"\x1b", "score's head is intact")
print("""
All is well: 5 bytes got a payload of 12, and the NUL fell into the slack.""")

print("""
## The same bug, with a longer text

We free name, and call name = copy("hello, world"), which has 12 characters. It
gets the same chunk, and this time there is no slack.

?? Where does the NUL go, and which call will be the first to notice?""")
free(name)
name = copy("hello, world")
print()
hexdump(name - 4, 20)
expect(peek(score - 4, 1) == b"\x00", "the NUL is in score's head")
print("""
The NUL has landed on score's head, which was 0x1b. Nothing complains. The text
reads back as it should, and so does all that is stored in score.""")

print("""
## Much later

The program goes on. Other blocks come and go without trouble. At last, some
code that has never heard of name frees score, quite correctly:
""")
for _ in range(100):
    free(malloc(64))
explain(1)
free(score)
explain(0)
print("""
A real program dies here, and the debugger points at this innocent line. The
guilty one ran long ago, in another function, on another block.""")

print("""
## To remember

  - Right after your bytes comes the next chunk's head.
  - A crash inside malloc or free means that the heap was damaged EARLIER.
    Suspect the block that lies just before the damaged chunk.
  - A test that passes may only have been lucky with its sizes.

Next: heapsim lesson guards""")
