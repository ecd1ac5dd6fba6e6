# dv, the free chunk that is in no bin
heap(guard=0)

print("""## The designated victim

When no small bin has the right size, malloc must split a larger chunk. It could
put the rest into a bin. But programs often make many small blocks in a row, so
it keeps the rest at hand to cut the next ones from. That chunk is the
designated victim, dv.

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
print()
bins()
print("""
dv is free, but it is in no bin, and has no bit in a map. The allocator simply
remembers where it is, as it does for top.""")

print("""
## dv comes before a better fit

The next request needs 24 bytes. snug, with 48, would be the tighter fit.
""")
b = malloc(20)
c = malloc(20)
expect(b - a == 64 and c - b == 24, "a, b and c lie side by side")
print("""
a, b and c lie side by side. Blocks that are made together tend to be used
together, and freed together, so this helps both the cache and merging.""")

print("""
## An exact fit comes before dv
""")
d = malloc(44)
expect(d == snug)
print("""
So a small request tries: its own bin or the next, then dv, then a split of the
smallest larger chunk, then top.""")

print("""
## How dv grows

A freed chunk that touches dv merges with it, and the sum is dv.
""")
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
