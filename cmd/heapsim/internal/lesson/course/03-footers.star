# A footer lets free look backwards
heap(allocator="implicit", guard=0, fill=False)

def word(p):
    return sum([byte << 8 * i for i, byte in enumerate(peek(p, 4).elems())])

def size(bp):
    return word(bp - 4) & ~7

def find_fit(bp, need):
    while size(bp) > 0:
        if word(bp - 4) & 1 == 0 and size(bp) >= need:
            return bp
        bp += size(bp)
    return NULL

print("""## Boundary tags

To find the block before its own, free could walk from the start of the heap.
But then every free would take time in proportion to the number of blocks.

Knuth's answer is to end each block with a footer, a copy of its header. The two
are called boundary tags. A block's footer touches the next block's header:

    | header | payload      | footer | header | payload      | footer |

With them, this is the very allocator of the book's section 9.9.12.

?? What are the size and the header of p = malloc(20) now?""")
p = malloc(20)
q = malloc(16)
wall = malloc(8)
expect(word(p - 4) == 0x21 and word(p + 24) == 0x21)
print("""
20 + 8 is 28, which rounds up to 32. So both tags hold 0x21, or 32/1. The last
row is the header of the next block, q:
""")
hexdump(p)

print("""
## At the border

After p come q = malloc(16) and wall = malloc(8), which keeps q from the free
rest of the heap. We free p. These are the words where p and q meet:
""")
free(p)
hexdump(q - 8, 8)
print("""
?? free(q) is given 0x10030, and nothing else. How does it learn that the block
before is free, and where that block's header is?""")
expect(q == 0x10030 and word(q - 8) == 0x20 and p - 4 == 0x1002c - 32)
print("""
Its own header is one word back, at 0x1002c. One more word back is a footer,
0x20. Bit 0 is clear, so that block is free. Its size is 32, so its header is at
0x1002c - 32, which is 0x1000c. That took one read, however large the heap is.""")

print("""
## The flaw is mended

Now free(q) can coalesce backwards. Watch which words it writes:
""")
explain(2)
free(q)
explain(0)
expect(word(p - 4) == 56 and word(wall - 8) == 56 and word(q - 8) == 32)
print("""
The merged block has p's header and q's footer, both 56/0. Nobody erases the two
tags in the middle. They are just bytes inside a free block now.""")

print("""
## The two ends

The first block has no block before it, and the last has none after it.
""")
dump()
print("""
?? What would go wrong in free without the prologue and the epilogue?""")
expect(word(0x10008) == 0x9 and word(0x10000 + malloc_footprint() - 4) == 0x1)
print("""
It would take whatever lies outside the heap for a tag, or need a special case
for each end. As it is, the first block sees the prologue's footer, 8/1, and the
last sees the epilogue, 0/1. Both look like any allocated neighbour.""")

print("""
## The search in C

The book's code holds a block by its payload's address, a char *bp. Its macros
are just the steps that you have been taking:

    HDRP(bp)        bp - 4                     the header
    FTRP(bp)        bp + size - 8              the footer
    NEXT_BLKP(bp)   bp + size                  the next block
    PREV_BLKP(bp)   bp - the size at bp - 8    the previous block

Let size(bp) and allocated(bp) read the header, and first be the first block.

?? Practice problem 9.8: write find_fit(need), for first fit. When does it stop?""")
expect(p + size(p) == wall and wall - (word(wall - 8) & ~7) == p and word(p + size(p) - 8) == word(p - 4))
expect(find_fit(p, 56) == p and find_fit(p, 64) == wall + 16 and find_fit(p, 4096) == NULL)
print("""
    for (char *bp = first; size(bp) > 0; bp += size(bp))
        if (!allocated(bp) && size(bp) >= need)
            return bp;
    return NULL;

At a fit, or at the epilogue: that is what its size of 0 is for.""")

print("""
## The split in C

Let mark(bp, size, bit) write size | bit to a block's header and to its footer.

?? Practice problem 9.9: write place(bp, need). What does it do to our free
block of 56 bytes if need is 40, and if it is 48?""")
p = malloc(32)
expect(size(p) == 40 and word(p + 36) == 16)
free(p)
p = malloc(40)
expect(size(p) == 56)
print("""
    size_t rest = size(bp) - need;
    if (rest < 16) {
        mark(bp, size(bp), 1);
    } else {
        mark(bp, need, 1);
        mark(bp + need, rest, 0);
    }

For 40 it splits off a free block of 16. For 48 it hands out all 56 bytes. Two
tags would fill the other 8, so the smallest block now has 16.""")
free(p)
free(wall)

print("""
## To remember

  - The word before a header is the footer of the block before.
  - So free finds both neighbours in constant time.
  - The price is a second word in every block.

Next: heapsim lesson coalescing""")
