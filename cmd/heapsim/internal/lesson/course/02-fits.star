# malloc finds a free block, and splits it
heap(allocator="implicit", tags="header", grow=256, guard=0)

print("""## Placement

malloc walks the blocks in search of a free one that is big enough, a fit. If
there are several, its placement policy chooses one:

  - First fit starts at the beginning, and takes the first.
  - Next fit starts where the last search ended, and takes the first from there.
  - Best fit looks at them all, and takes the smallest.

The choice matters, since it decides which pieces are left. If enough memory is
free, but no one piece fits a request, that is external fragmentation.""")

print("""
## Three fits

We allocated a, b, c and d in that order, and then freed a and c:
""")
a, b, c, d = [malloc(n) for n in [44, 4, 20, 4]]
free(a)
free(c)
dump()
expect([a.addr, c.addr, d.addr + 8] == [0x10010, 0x10048, 0x10068])
print("""
?? p = malloc(20) needs 24 bytes. Where do first, next and best fit put it?""")

print("""
First fit takes a's, with 48 bytes. Next fit goes on from d, and takes the large
one at the end. Best fit takes c's, with exactly 24. Ours uses first fit:
""")
explain(1)
p = malloc(20)
explain(0)
expect(p == a)

print("""
## Try the others

You can check any such exercise. Write its calls in a file, as in C but with no
types, and choose the policy with a flag. This prints the pointer p:

  # holes.star
  heap(allocator="implicit", tags="header", guard=0, ignore="leak")
  a, b, c, d = malloc(44), malloc(4), malloc(20), malloc(4)
  free(a)
  free(c)
  print(malloc(20))

  $ heapsim --fit next holes.star
  0x10068
  ...
  $ heapsim --fit best holes.star
  0x10048
  ...

Best fit tends to waste the least, and searches the longest. Next fit tends to
be the fastest, and to waste the most. First fit lies between them.""")

print("""
## Splitting

p needed 24 bytes and found 48. To hand out all 48 would waste half. So malloc
split the block: it wrote one header for p, and one for the remainder. It does
so whenever the remainder is big enough to be a block.
""")
dump()
print("""
?? Where does q = malloc(12) go, and what remains of the block that it takes?""")
print()
explain(1)
q = malloc(12)
explain(0)
expect(q == p + 24 and peek(q + 12, 1) == b"\x08")
print("""
Right after p, and 8 bytes remain. First fit leaves such splinters near the
start of the heap, and every later search has to walk past them.""")

print("""
## When nothing fits

The largest free block has 168 bytes. For more, malloc must get memory from the
kernel. The heap ends at an address called the break, and sbrk(n) moves that up
by n bytes. It is slow, so malloc asks for plenty: here at least 256 bytes, and
in the book 4096.

?? How many of the heap's seven blocks does malloc(200) visit before it asks?""")
expect(peek(d + 4, 1) == b"\xa8", "the last block has 168 bytes")
before = malloc_footprint()
print()
explain(1)
big = malloc(200)
explain(0)
expect(malloc_footprint() == before + 256 and big == d + 8 + 168)
print("""
All seven, allocated or not. Only then does it know that nothing fits. As for
footers and coalescing, they mend the flaw that comes next.""")

print("""
## A flaw

p and q are neighbours. We free p, and then q:
""")
free(p)
free(q)
dump()
print("""
?? The first 48 bytes are free again. Will x = malloc(44) get them, as a did?""")
x = malloc(44)
expect(x != a and peek(p - 4, 1) == b"\x18" and peek(q - 4, 1) == b"\x18")
print("""
No. They are two blocks of 24, and neither fits. The book calls this false
fragmentation. The cure is to merge free neighbours, which is called coalescing.

free(q) did merge q with the splinter after it, since a size leads forwards. But
nothing tells it where the block BEFORE starts. The free block of 168 bytes was
not joined to the new memory from sbrk either, for the same reason.""")
for block in [x, big, d, b]:
    free(block)

print("""
## To remember

  - malloc searches for a fit, splits it, and grows the heap if there is none.
  - First, next and best fit trade the time of the search against wasted space.
  - With headers alone, free can find the next block, but not the previous one.

Next: heapsim lesson footers""")
