# Huge blocks get pages of their own
heap(guard=0)
small = malloc(20)

print("""## Direct mappings

A huge block in the heap could be pinned there for ever by a tiny one after it.
So there is a second way to get memory. The system call mmap hands out whole
pages of 4096 bytes, far from the heap, and munmap takes them back in any order.

A chunk of 256 KiB or more that the heap has no room for gets such a direct
mapping. We already hold small = malloc(20).
""")
explain(1)
big = malloc(300000)
explain(0)
expect(malloc_footprint() == 4096 + 303104)

print("""
## Far from the others
""")
dump()
print()
hexdump(big - 8, 8)
print("""
The chunk has no neighbours, so it never merges, and is never in a bin. How will
free know? PINUSE is clear, so prev_foot should be a size, a multiple of 8. This
one is odd.""")

print("""
## Straight back to the system
""")
explain(1)
free(big)
explain(0)
expect(malloc_footprint() == 4096)
print("""
The footprint is %d bytes again, with no trimming. And a stale pointer now
points at nothing at all. A real program that used it would crash:
""" % malloc_footprint())
whatis(big.addr)

print("""
## Size alone does not decide

Suppose that the heap does have room: we allocate two blocks of 200000 bytes,
each below the threshold, and free them. Then the same request again:
""")
halves = [malloc(200000), malloc(200000)]
for half in halves:
    free(half)
explain(1)
big = malloc(300000)
explain(0)
expect(big - small == 24, "it came from top")
free(big)
free(small)

print("""
## To remember

  - A direct mapping is for a huge request that would make the heap grow.
  - It is given back at once, but costs two system calls and whole pages.

Next: heapsim lesson segments""")
