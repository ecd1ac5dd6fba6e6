# Plenty of free memory, and none that fits
heap(guard=0)

print("""## Holes

We fill the heap with eight blocks of 500 bytes, and free every other one.
""")
blocks = [malloc(500) for _ in range(8)]
for i in [0, 2, 4, 6]:
    free(blocks[i])
dump()
print("""
Half of the heap is free. Is there room for 600 bytes?""")

print("""
## No
""")
explain(1)
p = malloc(600)
explain(0)
expect(malloc_footprint() == 8192, "the heap had to grow")
print("""
The footprint has doubled. Space lost BETWEEN chunks like this is called
external fragmentation. The allocator cannot slide the live chunks together, as
some garbage collectors do: it does not know where your pointers are.""")
for block in [p] + blocks[1::2]:
    free(block)
malloc_trim(0)

print("""
## The same bytes, in a better order

Start again, but this time free the first four of the eight.
""")
blocks = [malloc(500) for _ in range(8)]
for i in [0, 1, 2, 3]:
    free(blocks[i])
explain(1)
p = malloc(600)
explain(0)
expect(malloc_footprint() == 4096, "it fitted")
print("""
Just as much was free, but in one piece. The footprint stays at %d bytes.""" % malloc_footprint())
for block in [p] + blocks[4:]:
    free(block)

print("""
## To remember

  - What counts is the largest free chunk, not the total.
  - Holes come from long-lived blocks among short-lived ones.
  - No way of choosing chunks avoids them all. "heapsim compare FILE" runs your
    script under dlmalloc and the textbooks' first, next, best and worst fit.

Next: heapsim lesson mistakes""")
