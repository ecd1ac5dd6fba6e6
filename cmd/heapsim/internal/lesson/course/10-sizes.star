# What size a request becomes, and where dlmalloc looks
heap(guard=0)

print("""## Requests and chunks

Three rules turn a request into a chunk size:

  - Add 4 bytes for the head.
  - Round up to a multiple of 8.
  - Take at least 16: once free, a chunk needs a head, two links and a foot.

?? Which chunk sizes do requests of 1, 12, 13, 20 and 21 bytes get?""")
table = "\n    request   chunk   usable"
for request, want in [(1, 16), (12, 16), (13, 24), (20, 24), (21, 32)]:
    p = malloc(request)
    usable = malloc_usable_size(p)
    expect(usable + 4 == want)
    table += "\n    %s      %d       %d" % (("      " + str(request))[-7:], usable + 4, usable)
    free(p)
print(table)
print("""
malloc_usable_size(p) tells how many bytes the payload really has. The slack is
internal fragmentation, and it hides bugs: write 12 bytes to a block of 1, and
nothing breaks. Write 13, and you hit the next head.""")

print("""
## The search order

dlmalloc's free lists are called bins. A chunk below 256 bytes is small, and has
a bin for its exact size, whose number is that size / 8. Larger ones share tree
bins, each for a range. A small request takes the first of these that will do:

  - its own small bin, or the next one up;
  - dv, one spare chunk that is kept out of the bins;
  - the smallest chunk in any larger bin, small or tree, which is split;
  - top, the unused end of the heap;
  - new memory from the system.

A large request takes the best fit among the tree bins and dv, and then tries
the last two. On an empty heap only top is left:
""")
explain(1)
a = malloc(100)
explain(0)
expect(a == 0x10008)

print("""
## A hole, or top?

We call wall = malloc(4), and then free(a):
""")
wall = malloc(4)
free(a)
dump()
print("""
?? b = malloc(13) needs 24 bytes, and no free chunk has that size. Will it come
from a's old chunk, or from top?""")
print()
explain(1)
b = malloc(13)
explain(0)
expect(b == a, "a larger bin comes before top")
print("""
From a's, since a larger bin comes before top. The remainder is kept at hand as
dv, for the next small request. That is all you need to know of dv and of tree
bins until the advanced lessons.""")
free(b)
free(wall)

print("""
## To remember

  - Bins, heads and dumps speak of chunk sizes, never of requests.
  - dlmalloc's placement policy is close to best fit, and it fills holes before
    it touches top.

Next: heapsim lesson merging""")
