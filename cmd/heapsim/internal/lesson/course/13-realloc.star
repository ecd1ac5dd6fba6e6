# When realloc moves a block, and when it need not
# Also true with --dlmalloc 2.8.6
heap(guard=0)

print("""## Growing in place

realloc(p, n) changes the size of a block. Our textbook allocator always does
that by malloc, copy and free. dlmalloc copies only if it must.

We start with p = malloc(20), which is the last chunk before top.
""")
p = malloc(20)
first = p.addr
explain(1)
p = realloc(p, 100)
explain(0)
expect(p == first and malloc_usable_size(p) == 100, "it grew into top")

print("""
## Shrinking

A block never moves to shrink. Its tail is cut off and freed, if that is large
enough to be a chunk. p's chunk has 104 bytes.

?? We shrink p to 60 bytes, and then to 52. What is cut off each time?""")
print()
explain(1)
p = realloc(p, 60)
p = realloc(p, 52)
explain(0)
expect(p == first and malloc_usable_size(p) == 60)
print("""
First 40 bytes. Then nothing, since 8 bytes cannot be a chunk.""")

print("""
## A live neighbour

Now wall = malloc(4) puts a live chunk right after p.

?? Will realloc(p, 200) return the same address?""")
wall = malloc(4)
print()
explain(1)
p = realloc(p, 200)
explain(0)
expect(p != first, "it had to move")

print("""
## The old address is gone
""")
dump()
print("""
Any other pointer to the old place now points into a free chunk. That is the
classic bug with realloc: the code works for as long as the block happens to be
next to top, and fails when some other malloc comes between.""")
free(p)
free(wall)

print("""
## When the next chunk is free

On a fresh heap, q has 24 bytes, and the chunk after it is free, with 104.

?? Could realloc(q, 60) stay where it is?""")
q, gap, wall = malloc(20), malloc(100), malloc(4)
free(gap)
before = q.addr
print()
explain(1)
q = realloc(q, 60)
explain(0)
if q == before:
    print("\nYes, and this version, 2.8.6, does. The older 2.8.3 grows only into top.")
else:
    expect(q == before + 24, "it moved into the very chunk that it could have joined")
    print("""
It could, but this version, 2.8.3, grows only into top. The later 2.8.6 also
takes in a free neighbour. To see that: heapsim lesson realloc --dlmalloc 2.8.6""")
free(q)
free(wall)

print("""
## To remember

  - Always use the pointer that realloc returns.
  - Whether a block moves depends on its neighbour, and on the allocator.

Next: heapsim lesson top""")
