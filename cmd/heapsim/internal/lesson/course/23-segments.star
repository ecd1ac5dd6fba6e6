# A heap in pieces, closed off by fenceposts
heap(guard=0)

print("""## Someone else moves the break

So far the heap has been one segment, one unbroken stretch of memory. But any
code in the process may call sbrk. We allocate a = malloc(3000), and then play
that other code:
""")
a = malloc(3000)
explain(1)
theirs = sbrk(4096)
explain(0)
print()
dump()

print("""
## A new segment

top can no longer grow: the memory after it is taken. The old segment must be
closed, so that no free ever takes those foreign bytes for a chunk. Its reserve
becomes a record, a live chunk that dlmalloc keeps for notes on the segment, and
fenceposts, false heads that say "in use".
""")
explain(1)
b = malloc(2000)
explain(0)
expect(b > theirs, "b lies beyond the foreign memory")

print("""
## Two segments, one heap
""")
dump()
print("""
There is still one top, and one set of bins for all segments.""")

print("""
## The end of a closed segment
""")
hexdump(theirs - 40, 40)
expect(peek(theirs - 4, 1) == b"\x07" and peek(theirs - 36, 1) == b"\x1a")
print("""
A fencepost is a head of 7: a size of 4, with CINUSE and PINUSE. The record is
blank because heapsim keeps those notes outside the heap.""")

print("""
## Freeing a segment's last chunk

last = malloc(1044) takes what was left of the old top.

?? What keeps free(last) from merging with the foreign memory after it?""")
last = malloc(1044)
expect(last - a == 3008, "it is the last chunk before the record")
print()
explain(1)
free(last)
explain(0)
print("""
It meets a chunk that is in use, the record at 0x10fd8. So free needs no special
case for the end of a segment. The book's epilogue does the same job.""")
free(a)
free(b)
expect(mallinfo().ordblks == 2, "one free chunk in each segment")

print("""
## To remember

  - A heap need not be contiguous. If sbrk fails, segments come from mmap.
  - Chunks merge only within a segment.

That is the end of the course. To go on:

    heapsim quiz          test yourself
    heapsim repl          try calls one at a time
    heapsim lab mm.c      test an allocator of your own""")
