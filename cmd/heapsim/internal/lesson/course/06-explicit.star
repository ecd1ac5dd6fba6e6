# An explicit list links only the free blocks
heap(allocator="explicit", guard=0, fill=False)

def word(p):
    return sum([byte << 8 * i for i, byte in enumerate(peek(p, 4).elems())])

def follows(p, q):
    return word(p) == q - 4 and word(q + 4) == p - 4

print("""## The search is too slow

free now takes constant time, but malloc still walks over every block. If a
million are allocated and ten are free, nearly all of that walk is wasted.

So let us chain the free blocks together, in an explicit free list. Each needs
two pointers: next and prev, which the book calls succ and pred.

?? The allocator cannot call malloc to get list nodes. Where can the links go?""")
a, w1, b, w2, c, w3 = [malloc(n) for n in [16, 8, 16, 8, 16, 8]]
free(b)
expect(follows(b, w3 + 16), "b links to the rest of the heap, and back")
print("""
Into the free block's payload, which nobody is using. This is b = malloc(16)
after free(b). A link is the address of a header, or 0 at an end of the list.
""")
hexdump(b)

print("""
## List order is not address order

a, b and c have 24 bytes each, and the allocated blocks w1 to w3 keep them
apart. free puts a block at the FRONT of the list, which takes constant time.
We freed b, then c, and then a:
""")
free(c)
free(a)
dump()
print("""
?? Which blocks will x = malloc(16) and then y = malloc(16) get, by first fit?""")
expect(follows(a, c) and follows(c, b))
print("""
a's and then c's, although b's is lower. The order is last in, first out (LIFO).
bins() draws the list:
""")
bins()

print("""
## The search passes no allocated block
""")
explain(1)
x = malloc(16)
y = malloc(16)
explain(0)
expect(x == a and y == c)
print("""
The book's other order keeps the list sorted by address (--order address). That
tends to waste less memory, but then free has to search for the block's place.""")

print("""
## Why two links?

We free x and y again, so that the list is c, a, b, and then the rest of the
heap. Now comes free(w1). That block lies between a and b: case 4.

?? What must happen to the list? And why would next alone not do?""")
free(x)
free(y)
expect(follows(c, a) and follows(a, b))
print()
explain(1)
free(w1)
explain(0)
expect(word(a - 4) == 64 and follows(a, c))
print("""
Both neighbours leave the list, and the merged block enters it. free found them
by their tags, somewhere in the middle of the list. To unlink one it must change
the block before it in the list, and only prev finds that without a search.""")

print("""
## The price

Links cost an allocated block nothing, but any block may be freed one day.

?? With a header, a footer and two links, what is the minimum block size?""")
tiny = malloc(1)
expect(malloc_usable_size(tiny) + 8 == 16)
print("""
Four words, 16 bytes. To drop the footers of allocated blocks no longer helps
the smallest ones. With 8-byte words it is 32, even for malloc(1):

    heapsim's flags                           minimum
    --allocator explicit                        16
    --allocator explicit --tags free-footer     16
    --allocator explicit --bits 64              32""")
for block in [tiny, w2, w3]:
    free(block)

print("""
## To remember

  - A free block has two kinds of neighbour: in memory, found by the tags, and
    in the list, found by the links. They have nothing to do with each other.
  - A search now takes time in proportion to the number of FREE blocks.

Next: heapsim lesson segregated""")
