# What malloc keeps beside your bytes
heap(guard=0, fill=False)

print("""## Chunks

free(p) is given no size, yet it releases the right number of bytes. So the
size must be stored somewhere. This course shows where, and all that follows
from it, on a copy of Doug Lea's malloc (dlmalloc), the ancestor of glibc's.
The machine has 32 bits: a word is 4 bytes.

The heap is a row of chunks, side by side. Each malloc gets one chunk. The part
that you may use is its payload: there lies your block, the bytes you asked for.
Before it are the allocator's own notes, the tags.

    | tags | payload      | tags | payload      | tags | payload      |
    ^      ^
    chunk  pointer, 8 bytes on

Let us make three:

    a = malloc(20);  b = malloc(20);  c = malloc(20)""")
a = malloc(20)
b = malloc(20)
c = malloc(20)
expect(b - a == 24, "20 bytes take a chunk of 24")

print("""
## The map

dump() draws the chunks in address order. A live chunk is one that the program
holds. Each has two flags, C and P, which the next page explains.
""")
dump()
print("""
malloc asked the system for 4096 bytes, a segment, with the call sbrk. It cut
three chunks from the start. What it has not used yet is one free chunk, named
top. It keeps the last 40 bytes, the reserve, for itself.

Note that a's chunk is at 0x10000, but the pointer a is 0x10008.""")

print("""
## The head

The word just before the payload is the head. It holds the chunk's size. Sizes
are multiples of 8, so the low bits are spare, and hold two flags:

    CINUSE (2)   this Chunk is IN USE
    PINUSE (1)   the Previous chunk is IN USE, or there is none

After strcpy(b, "nineteen characters"), hexdump(b) shows each word's role:
""")
strcpy(b, "nineteen characters")
hexdump(b)
expect(peek(b - 4, 1) == b"\x1b", "24 + 2 + 1 is 0x1b")
print("""
b's head is 0x1b, which is 24 + 2 + 1 (a word's lowest byte comes first). Add 24
to the address of b's chunk, and you are at the next one.""")

print("""
## A word with two uses

A chunk starts with two words of tags, yet 20 bytes fit into a chunk of 24.
How? The first word, prev_foot, belongs to the chunk BEFORE. While that one is
live, the word is the end of its payload: it is "borrowed". Once that one is
free, the word is its foot, a second copy of its size. After free(b):
""")
free(b)
hexdump(b)
expect(peek(c - 8, 1) == b"\x18", "b's foot is c's prev_foot")
expect(peek(c - 4, 1) == b"\x1a", "c has lost PINUSE")
print("""
b's chunk, 0x10018, lost CINUSE, and c lost PINUSE. The text was not wiped, but
its start is now two links, fd (forward) and bk (back). They put the chunk on a
list of free chunks, called a bin, where a later malloc can find it. (A bin's
"head" is where its list starts, not a size word.)""")
free(a)
free(c)

print("""
## To remember

  - A chunk is not its pointer: the pointer is two words further on.
  - The head holds the size and two flags. It is all that a live chunk costs.
  - The allocator keeps its books in the heap, right beside your data.

Next: heapsim lesson sizes""")
