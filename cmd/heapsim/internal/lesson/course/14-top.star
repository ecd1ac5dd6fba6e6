# How the heap grows, and why it seldom shrinks
heap(guard=0)

print("""## Getting memory

A process's heap ends at an address called the break. The system call sbrk(n)
moves the break up by n bytes, or down if n is negative. The footprint is how
many bytes the allocator holds from the system. At first it is 0.
""")
explain(1)
a = malloc(1000)
explain(0)
expect(malloc_footprint() == 4096)

print("""
## Growing

top is the only chunk that can grow, since only the reserve lies between it and
the break. So malloc spares it: top is in no bin, and is tried last. The
book's allocator has no such rule, and cuts up its last block like any other.
""")
explain(1)
b = malloc(100000)
explain(0)
c = malloc(4)
print("""
The margin is the 40-byte reserve, plus 1 so that top is never empty.
After c = malloc(4) as well, the footprint is %d bytes.""" % malloc_footprint())

print("""
## Giving memory back

The book's heap never shrinks. dlmalloc's can: malloc_trim(0) returns to the
system all that it can. We free a and b, almost all of the heap:
""")
free(a)
free(b)
dump()
print("""
?? How many bytes will malloc_trim(0) give back?""")
print()
explain(1)
released = malloc_trim(0)
explain(0)
expect(released == 0 and malloc_footprint() == 102400)
print("""
None. The break can only cut off the END of the heap, and c pins all below it.""")

print("""
## Trimming
""")
explain(1)
free(c)
released = malloc_trim(0)
explain(0)
expect(released == 1 and malloc_footprint() == 4096)
print("""
The footprint is down to %d bytes. free trims by itself too, but only once top
is larger than the trim threshold, 2 MiB. System calls are slow, and a program
that has freed memory will probably want it again. We have tried it with blocks
of 200000 bytes: ten, once freed, stay in top, while eleven go back.""" % malloc_footprint())
for count, trims in [(10, False), (11, True)]:
    for block in [malloc(200000) for _ in range(count)]:
        free(block)
    expect((malloc_footprint() == 4096) == trims, "ten such blocks are below 2 MiB, and eleven above")

print("""
## To remember

  - free returns memory to the allocator, not to the system.
  - Only top can be trimmed, so the highest live chunk decides the footprint.

Next: heapsim lesson mappings""")
