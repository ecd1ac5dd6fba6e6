# dlmalloc's chunks: the same tags, with other names and bits
heap(guard=0, fill=False)

print("""## A real allocator

Doug Lea's malloc, dlmalloc, is the ancestor of the one in glibc. It has
segregated fits, immediate coalescing, and footers on free blocks only. So you
know its design already. heapsim's copy gives the same addresses as the original
does on a 32-bit machine. First, its words:

    the book            dlmalloc
    block               chunk
    allocated           in use; heapsim says live
    header              head
    footer              foot, kept in the next chunk's prev_foot
    succ, pred          fd (forward), bk (back)
    free list           bin
    coalesce            consolidate; heapsim says merge
    size of the heap    footprint

From here on a "block" is just the bytes that a program asked for.""")

print("""
## The map

After a = malloc(20), b = malloc(20) and c = malloc(20):
""")
a = malloc(20)
b = malloc(20)
c = malloc(20)
expect(b - a == 24 and a == 0x10008 and malloc_footprint() == 4096)
dump()
print("""
malloc got 4096 bytes from sbrk, a segment, and cut three chunks from its start.
What is left is one free chunk named top. There is no prologue, and in place of
an epilogue it holds back the last 40 bytes, the reserve.

Note that a's chunk is at 0x10000, but the pointer a is 0x10008. A chunk's
address is TWO words before the pointer. You will soon see why.""")

print("""
## The head

The head is the word before the payload, and holds the size and two flags.
Beware: they are the other way round from the book's.

                    the book                  dlmalloc
    bit 0, worth 1  this block is allocated   PINUSE: the Previous is IN USE
    bit 1, worth 2  the previous one is       CINUSE: the Current is IN USE

?? b's head is 0x1b now. In the book's scheme, free(a) would make that 0x19.
What does dlmalloc make it?""")
expect(peek(b - 4, 1) == b"\x1b", "24 + 2 + 1 is 0x1b")
free(a)
expect(peek(b - 4, 1) == b"\x1a", "b has lost PINUSE")
print("""
0x1a: b loses PINUSE. So in dlmalloc an even head does NOT mean a free chunk.
""")
hexdump(b - 4, 4)
a = calloc(1, 20)

print("""
## A word with two uses

The first word of a chunk, prev_foot, belongs to the chunk BEFORE. While that
one is live, the word is the end of its payload: it is "borrowed". We allocate
a again, and call strcpy(b, "nineteen characters"):
""")
strcpy(b, "nineteen characters")
hexdump(b)
expect(peek(c - 8, 4) == b"ers\x00", "b's text ends in c's prev_foot")
print("""
?? The text ends in c's prev_foot. What will that word hold after free(b)?""")
free(b)
print("""
b's size, 24: it is b's foot now. Unlike the book's footer, it has no flags.
""")
hexdump(b)
expect(peek(c - 8, 4) == b"\x18\x00\x00\x00", "b's foot is c's prev_foot")
expect(peek(c - 4, 1) == b"\x1a", "c has lost PINUSE")
print("""
The text was not wiped, but its start is now the links fd and bk. They put the
chunk in a bin. (A bin's "head" is where its list starts, not a size word.)""")
free(a)
free(c)

print("""
## To remember

  - The layout is that of the lesson "minimum": one word for a live chunk, and
    links and a foot for a free one.
  - Bit 0 is about the PREVIOUS chunk, and bit 1 about this one.
  - A chunk's address is two words before its pointer.

Next: heapsim lesson sizes""")
