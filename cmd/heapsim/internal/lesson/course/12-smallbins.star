# Small bins: a list for each size, and no search
heap(guard=0)

print("""## Size classes of one size

The book's size classes each hold a range, so malloc still had to search a list.
Most requests are small, and for those dlmalloc ends the search altogether. Each
chunk size below 256 has a bin to itself: small bin 3 for 24 bytes, bin 4 for
32, and so on.""")

print("""
## Three free chunks

We allocate a, b and c with malloc(20). A live block after each, a wall, stops
them from merging. Then we free b, c and a, in that order.
""")
a, wall1, b, wall2, c, wall3 = [malloc(n) for n in [20, 4, 20, 4, 20, 4]]
free(b)
free(c)
free(a)
dump()

print("""
## A ring

A bin is an explicit list, closed into a ring. It runs through the bin's own
head, a pair of links outside the heap, so no link is ever NULL, and unlinking
has no special cases. free puts a chunk at the front. bins() draws the rings:
""")
bins()
print("""
The order is a, c, b: the newest first, wherever it lies in memory.

smallmap has one bit for each small bin, set while the bin holds a chunk. Bit 3
is set. With it, malloc finds the next bin that is not empty without a loop.
(treemap is the same for large chunks, and comes later.)""")

print("""
## Taking from a bin

malloc takes from the front too.

?? Which chunks will x = malloc(20) and y = malloc(17) get?""")
print()
explain(1)
x = malloc(20)
y = malloc(17)
explain(0)
expect(x == a and y == c, "the newest first")
print("""
a, then c, although b is lower. The chunk freed last is the likeliest to be in
the processor's cache still. No sizes were compared: all in a bin are equal.""")

print("""
## One bin up

z = malloc(12) needs 16 bytes. Bin 2 is empty, so malloc tries bin 3, where b's
chunk of 24 still waits.

?? Will it split that chunk?""")
print()
explain(1)
z = malloc(12)
explain(0)
expect(z == b and malloc_usable_size(z) == 20)
print("""
No. The remainder would be 8 bytes, below the minimum of 16, so z gets it all.""")
for p in [x, y, z, wall1, wall2, wall3]:
    free(p)

print("""
## To remember

  - A small bin is a LIFO list of one size, so its first chunk is a best fit.
  - A bitmap says which bins hold anything.
  - A freed address comes back soon, which is why a stale pointer is dangerous.

Next: heapsim lesson realloc""")
