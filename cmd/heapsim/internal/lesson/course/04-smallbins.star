# List order is not address order
heap(guard=0)

print("""## Free chunks, in address order

Each chunk size below 256 has a bin to itself: small bin 3 for 24 bytes, bin 4
for 32, and so on. To fill one, we allocate a, b and c with malloc(20). A live
block after each, a wall, stops them from merging. Then we free b, c and a, in
that order.
""")
a, wall1, b, wall2, c, wall3 = [malloc(n) for n in [20, 4, 20, 4, 20, 4]]
free(b)
free(c)
free(a)
dump()

print("""
## The same chunks, in list order

A bin is a ring: a circular list, linked forward by fd and back by bk. It runs
through the bin's own head, a pair of links outside the heap (not to be confused
with a chunk's head). free puts a chunk at the front. bins() draws the rings:
""")
bins()
print("""
The order is a, c, b: the newest first, wherever it lies in memory.

smallmap has one bit for each small bin, set while the bin holds a chunk. Bit 3
is set. With it, malloc finds the next bin that is not empty without a loop.
(treemap is the same for large chunks, and comes later.)""")

print("""
## Last in, first out

malloc takes from the front too. Which two addresses will it return?
""")
explain(1)
x = malloc(20)
y = malloc(17)
expect(x == a and y == c, "the newest first")
print("""
a, then c, although b is lower. The chunk freed last is the likeliest to be in
the processor's cache still. No sizes were compared: all in a bin are equal.""")

print("""
## One bin up

If its own bin is empty, malloc tries the next. That chunk is 8 bytes too big,
but 8 bytes cannot be a chunk, so it is handed out whole.
""")
z = malloc(12)
explain(0)
expect(z == b and malloc_usable_size(z) == 20)
for p in [x, y, z, wall1, wall2, wall3]:
    free(p)

print("""
## To remember

  - A free chunk has two kinds of neighbour: in memory, found by its tags, and
    in its bin, found by fd and bk. They have nothing to do with each other.
  - A freed address comes back soon, which is why a stale pointer is dangerous.

Next: heapsim lesson dv""")
