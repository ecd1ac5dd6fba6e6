# How the heap grows, and why it seldom shrinks
heap(guard=0)

print("""## Getting memory

A process's heap ends at an address called the break. The system call sbrk(n)
moves the break up by n bytes, or down if n is negative. The footprint is how
many bytes the allocator holds from the system. At first it is 0.
""")
explain(1)
a = malloc(1000)
expect(malloc_footprint() == 4096)

print("""
## Growing

top is the only chunk that can grow, since only the reserve lies between it and
the break. So malloc spares it: top is in no bin, and is tried last.
""")
b = malloc(100000)
explain(0)
c = malloc(4)
print("""
The margin is the 40-byte reserve, plus 1 so that top is never empty.
After c = malloc(4) as well, the footprint is %d bytes.""" % malloc_footprint())

print("""
## free does not give memory back

We free a and b, almost all of the heap. Then malloc_trim(0) asks the allocator
to return to the system all that it can.
""")
free(a)
free(b)
dump()
print()
explain(1)
released = malloc_trim(0)
expect(released == 0 and malloc_footprint() == 102400)
print("""
The break can only cut off the END of the heap. Four bytes in c pin the rest.""")

print("""
## Trimming
""")
free(c)
released = malloc_trim(0)
explain(0)
expect(released == 1 and malloc_footprint() == 4096)
print("""
The footprint is down to %d bytes. free trims by itself too, but only once top
is larger than the trim threshold, 2 MiB. System calls are slow, and a program
that has freed memory will probably want it again.""" % malloc_footprint())

print("""
## To remember

  - free returns memory to the allocator, not to the system.
  - Only top can be trimmed, so the highest live chunk decides the footprint.

Next: heapsim lesson mappings""")
