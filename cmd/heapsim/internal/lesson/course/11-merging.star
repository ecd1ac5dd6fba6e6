# dlmalloc merges in the same four cases, and into top
heap(guard=0)

print("""## The four cases again

dlmalloc coalesces at once, as the book's allocator does. A chunk's own PINUSE
flag tells whether the chunk before is free. The next chunk is at this one's
address plus its size, and has a CINUSE flag.

Here are seven blocks, each from malloc(20):
""")
a, b, c, d, e, f, g = [malloc(20) for _ in range(7)]
dump()

print("""
## Case 1: both neighbours are live

?? free(c) merges nothing. But it must leave two clues for d. Which?""")
print()
explain(1)
free(c)
explain(0)
expect(peek(d - 8, 1) == b"\x18" and peek(d - 4, 1) == b"\x1a")
print("""
Its size, in d's prev_foot, and a cleared PINUSE in d's head.""")

print("""
## Case 2: the next chunk is free

?? c is in the bin for 24 bytes. What must free(b) do about that?""")
print()
explain(1)
free(b)
explain(0)
expect(mallinfo().ordblks == 2 and peek(d - 8, 1) == b"\x30", "one free chunk of 48, and top")
print("""
A small bin holds one size, so c has to leave, and the sum goes to another bin.""")

print("""
## Case 3: the chunk before is free

Now d uses its clues: PINUSE is clear, so prev_foot says how far back to go.
""")
explain(1)
free(d)
explain(0)
expect(mallinfo().ordblks == 2 and peek(e - 8, 1) == b"\x48", "one free chunk of 72, and top")

print("""
## Case 4: both are free

We free f, which is case 1 again. That leaves e between two free chunks.
""")
free(f)
explain(1)
free(e)
explain(0)
expect(mallinfo().ordblks == 2 and peek(g - 8, 1) == b"\x78", "one free chunk of 120, and top")

print("""
## Next to top
""")
dump()
print("""
?? g lies between that free chunk and top. Which bin gets the result of free(g)?""")
print()
explain(1)
free(g)
explain(0)
expect(mallinfo().ordblks == 1, "all has merged into top")
print("""
None. Whatever touches top becomes part of it, and top is in no bin.""")
free(a)

print("""
## To remember

  - The four cases are the book's, with PINUSE in place of a look at the footer.
  - Two free chunks never touch.
  - A chunk that is next to top merges into top.

Next: heapsim lesson smallbins""")
