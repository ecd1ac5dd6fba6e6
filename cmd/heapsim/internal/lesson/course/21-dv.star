# dv, the free chunk that is in no bin
heap(guard=0)

print("""## The designated victim

This lesson and the two after it are about dlmalloc alone, and go beyond what
most courses ask.

When no small bin has the right size, malloc must split a larger chunk. It could
put the rest into a bin. But programs often make many small blocks in a row, so
it keeps the rest at hand to cut the next ones from. That chunk is the
designated victim, dv.""")

print("""
## Two holes

We have freed two blocks, big and snug, each with a live wall after it:
""")
big, wall1, snug, wall2 = [malloc(n) for n in [196, 4, 44, 4]]
free(big)
free(snug)
dump()

print("""
## A split makes dv
""")
explain(1)
a = malloc(60)
explain(0)
print()
bins()
print("""
dv is free, but it is in no bin, and has no bit in a map. The allocator simply
remembers where it is, as it does for top.""")

print("""
## dv or a better fit?

dv has 136 bytes, and snug's chunk has 48.

?? b = malloc(20) needs 24. Which of the two does it split?""")
print()
explain(1)
b = malloc(20)
c = malloc(20)
explain(0)
expect(b - a == 64 and c - b == 24, "a, b and c lie side by side")
print("""
dv, although best fit would choose snug's. So a, b and c lie side by side.
Blocks that are made together tend to be used together, and freed together, so
this helps both the cache and merging.""")

print("""
## dv or a bin?

?? d = malloc(44) needs 48 bytes, and dv still has 88. Which is it this time?""")
print()
explain(1)
d = malloc(44)
explain(0)
expect(d == snug)
print("""
snug's. A small request tries its own bin or the next, then dv, then a split of
the smallest larger chunk, and then top.""")

print("""
## How dv grows

A freed chunk that touches dv merges with it, and the sum is dv.
""")
explain(1)
free(c)
explain(0)
e = malloc(20)
expect(e == c, "dv starts where c did")
for p in [a, b, d, e, wall1, wall2]:
    free(p)

print("""
## To remember

  - Free memory is in one of three places: a bin, dv or top.
  - dv is the rest of the latest chunk that a small request took from a bin and
    split. When another makes a new one, the old dv goes to a bin.
  - So dlmalloc does not always take the best fit, and that is on purpose.

Next: heapsim lesson treebins""")
