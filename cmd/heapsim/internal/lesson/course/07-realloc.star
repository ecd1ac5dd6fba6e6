# When realloc moves a block, and when it need not
heap(guard=0)

print("""## Growing in place

realloc(p, n) changes the size of a block. It copies if it cannot do so in
place. We start with p = malloc(20), which is the last chunk before top.
""")
p = malloc(20)
first = p.addr
explain(1)
p = realloc(p, 100)
expect(p == first, "it grew into top")

print("""
## Shrinking

A block never moves to shrink. Its tail is cut off and freed, if that is large
enough to be a chunk.
""")
p = realloc(p, 60)
p = realloc(p, 52)
explain(0)
expect(p == first and malloc_usable_size(p) == 60)

print("""
## Moving

Now wall = malloc(4) puts a live chunk right after p.
""")
wall = malloc(4)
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
""")
q, gap, wall = malloc(20), malloc(100), malloc(4)
free(gap)
before = q.addr
explain(1)
q = realloc(q, 60)
explain(0)
expect(q != before, "2.8.3 grows only into top")
free(q)
free(wall)

print("""
## To remember

  - Always use the pointer that realloc returns.
  - Whether a block moves depends on its neighbour, and on the allocator. The
    later dlmalloc 2.8.6 also grows into a free chunk right after it. To see it:
    heapsim lesson realloc --dlmalloc 2.8.6

Next: heapsim lesson top""")
