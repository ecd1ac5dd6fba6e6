# The same overrun, caught by a guard
# This lesson makes mistakes on purpose, so "heapsim run" reports them.
heap(guard=8)

print("""## Guards

This lesson makes mistakes on purpose, now with the tracker on.

The tracker asks the allocator for 8 bytes more than you did, and fills them
with 0xfd. This guard starts right after your last byte, so there is no slack to
hide in. (It fills your bytes with 0xcd, to show that they are not set yet.)
Here is name = malloc(5), with score = malloc(20) after it:
""")
name = malloc(5)
score = malloc(20)
hexdump(name - 4, 28)
expect(score - name == 24, "5 + 8 + 4 rounds up to 24")
expect(peek(score - 4, 1) == b"\x23", "with a guard, 20 bytes take 32")

print("""
## Caught in the act

The tracker checks strcpy and its kind against its record of the block. So even
"hello", which did no harm in the last lesson, is caught at its own line:
""")
explain(1)
strcpy(name, "hello")
explain(0)
free(name)

print("""
## A store that nothing checks

A plain store such as name[12] = 0 calls nothing that could check it. In a
script that is poke. We make a new name = malloc(12), and overrun it by one.

?? In the last lesson that destroyed score's head. What does it hit now?""")
name = malloc(12)
print()
explain(1)
poke(name, "hello, world\x00")
explain(0)
print()
hexdump(name - 4, 28)
expect(peek(name + 12, 2) == b"\x00\xfd", "the NUL is in the guard")
print("""
The NUL hit the guard, and score's head is safe.""")

print("""
## The right block gets the blame

The tracker looks at a guard when its block is freed, when you call check(), and
at the end of the run.
""")
explain(1)
free(name)
explain(0)
free(score)
expect(mallinfo().ordblks == 1, "both frees worked")
print("""
The finding names the block that was overrun, and free(score) works too.""")

print("""
## To remember

  - A guard turns a distant crash into a finding about the right block.
  - It also changes sizes and addresses. malloc(20) took 24 bytes in the earlier
    lessons, but takes 32 in your own scripts and at the prompt, heapsim repl.
    --guard 0, or heap(guard=0), turns guards off.

Next: heapsim lesson program""")
