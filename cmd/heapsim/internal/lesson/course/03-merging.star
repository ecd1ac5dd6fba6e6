# Free merges a chunk with its free neighbours
heap(guard=0)

print("""## Why merge

If freed chunks stayed as they were, the heap would crumble into pieces too
small to use. So free merges (coalesces) a chunk with any free neighbour, at
once. Each neighbour is live or free, which makes four cases.

Here are seven blocks, each from malloc(20):
""")
a, b, c, d, e, f, g = [malloc(20) for _ in range(7)]
dump()

print("""
## Case 1: both neighbours are live

free needs no search. The chunk's own PINUSE flag tells of the chunk before.
The next chunk is at this one's address plus its size, and has a CINUSE flag.
""")
explain(1)
free(b)
print("""
Nothing merges. But b leaves two clues for c: its size, in c's prev_foot, and a
cleared PINUSE in c's head.""")

print("""
## Case 2: the chunk before is free

Now c uses those clues. This is what the foot is for: without it, free could
not know where the chunk before starts.
""")
free(c)
expect(mallinfo().ordblks == 2, "b and c are one free chunk; top is the other")
print("""
A bin holds one size, so b had to leave its bin, and the sum went to another.""")

print("""
## Case 3: the next chunk is free

First we free f, which is case 1 again. Then we free e, just before it.
""")
free(f)
free(e)
expect(mallinfo().ordblks == 3, "e and f are one free chunk too")

print("""
## Case 4: both are free

d now lies between two free chunks. In the dump, * marks what has changed.
""")
free(d)
explain(0)
print()
dump()
expect(mallinfo().ordblks == 2, "one free chunk, and top")
free(a)
free(g)
expect(mallinfo().ordblks == 1, "all has merged into top")

print("""
## To remember

  - Neighbours are neighbours in memory. The order of the frees and the order
    within a bin play no part.
  - Two free chunks never touch, so one look each way is enough.
  - A chunk that is next to top merges into top, and goes in no bin.

Next: heapsim lesson smallbins""")
