# Fewer footers, and the minimum block size
heap(allocator="implicit", tags="free-footer", guard=0, fill=False)

def word(p):
    return sum([byte << 8 * i for i, byte in enumerate(peek(p, 4).elems())])

print("""## Who reads a footer?

With two tags, malloc(4) takes 16 bytes. A program with many small blocks pays
dearly for its footers. Now, free reads the previous block's footer for two
facts: whether that block is free, and its size.

?? When does free need the size?""")
print("""
Only if that block is free. About an allocated block it needs just one bit, and
a header has bits to spare. So let bit 1 say that the PREVIOUS block is
allocated. Then only free blocks need a footer, and they have room for one.

    allocated   | header | payload                        |
    free        | header |                       | footer |""")

print("""
## Two bits in a header

    bit 0, worth 1   this block is allocated
    bit 1, worth 2   the previous block is allocated

?? We call a = malloc(20), and then b = malloc(20). What is b's header?""")
a = malloc(20)
b = malloc(20)
wall = malloc(4)
expect(word(b - 4) == 0x1b and b - a == 24)
print("""
With no footer, 20 + 4 is 24 again. And 24 + 2 + 1 is 0x1b. No footer lies
between b and the next block, wall = malloc(4):
""")
hexdump(b)

print("""
## free tells the next block

?? free(a) must now write three words. Which?""")
print()
explain(2)
free(a)
explain(0)
expect([word(a - 4), word(b - 8), word(b - 4)] == [0x1a, 0x1a, 0x19])
print("""
a's header; a footer, in what was the last word of a's payload; and b's header,
whose bit 1 is cleared. So free(b) will know that there is a footer to read.""")

print("""
## The minimum block size

A block must be big enough for both of its lives:

  - While it is allocated, it holds its tags and at least 1 byte of payload.
  - While it is free, it holds the tags of a free block.

Take the larger of the two, and round up to the alignment. Here that is 4 + 1
against 4 + 4, so the minimum is 8.

?? Practice problem 9.7: what is the minimum with an alignment of 4, and with
one of 8, if allocated blocks have a footer, and if they have none?""")
expect(wall - b == 24 and word(wall - 4) & ~7 == 8, "here the minimum is 8")
print("""
    heapsim's flags                allocated   free   minimum
    --align 4 --tags both          4 + 1 + 4     8      12
    --align 4 --tags free-footer   4 + 1         8       8
    --align 8 --tags both          4 + 1 + 4     8      16
    --align 8 --tags free-footer   4 + 1         8       8

To try them on a script of your own, add --allocator implicit --guard 0. Without
the last, heapsim adds 8 bytes to each request, to catch overruns.""")
free(b)
free(wall)

print("""
## To remember

  - Only a free block needs a footer, if each header has a bit for the block
    before it. dlmalloc will use this trick.
  - The smallest block is the larger of the smallest allocated block and the
    smallest free one, rounded up to the alignment.

Next: heapsim lesson explicit""")
