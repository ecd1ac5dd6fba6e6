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
print("""
The chunk has no neighbours, so it must never merge, or go into a bin.

?? free sees only the chunk's tags: a head with PINUSE clear, and a prev_foot of
1. How can it tell that this is a mapping, and that no free chunk lies before?""")
expect(peek(big - 8, 1) == b"\x01" and list(peek(big - 4, 1).elems())[0] & 1 == 0)
print("""
PINUSE is clear, so prev_foot should be a size, a multiple of 8. But it is odd.
""")
hexdump(big - 8, 8)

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
## The same request again

Suppose that the heap does have room: we allocate two blocks of 200000 bytes,
each below the threshold, and free them.

?? Does malloc(300000) get a mapping this time?""")
halves = [malloc(200000), malloc(200000)]
for half in halves:
    free(half)
print()
explain(1)
big = malloc(300000)
explain(0)
expect(big - small == 24, "it came from top")
print("""
No. The threshold counts only once the bins and top have failed.""")
free(big)
free(small)

print("""
## To remember

  - A direct mapping is for a huge request that would make the heap grow.
  - It is given back at once, but costs two system calls and whole pages.

Next: heapsim lesson mistakes""")
