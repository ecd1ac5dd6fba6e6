# A trie is not a search tree
heap(guard=0)

print("""## One bin for many sizes

Chunks of 256 bytes and more are large. There are too many such sizes for a bin
each, so a tree bin holds a range: bin 2 has 512 to 767.

Its chunks form a trie, a tree in which the BITS of a size choose the way. In
binary all sizes of bin 2 start with 10, so the first bit that can differ is
bit 7, worth 128. At the root, 0 there means left and 1 means right. One level
down bit 6 decides, and so on. A chunk stops at the first empty place.

Bits are numbered from 0, on the right:

    600 = 1 0 0 1 0 1 1 0 0 0
    bit   9 8 7 6 5 4 3 2 1 0""")
blocks = []
walls = []
for size in [520, 600, 736, 648, 600]:
    blocks.append(malloc(size - 4))
    walls.append(malloc(4))
a, b, c, d, e = blocks

print("""
## Going in

We have five blocks, a to e, kept apart by live walls. Watch three being freed.
""")
explain(1)
free(a)
free(b)
free(c)
explain(0)

print("""
## The shape

After free(d) and free(e) as well:
""")
free(d)
free(e)
bins()
print("""
The brackets show the bits that led to each node. e has the same size as b, so
it is no node: it joined b in a ring, as in a small bin.

?? In a search tree, 600 could not be to the LEFT of 520. What order holds here?""")
expect(peek(a + 8, 4) == bytes([(b.addr - 8) >> 8 * i & 255 for i in range(4)]), "b is the left child of a")
print("""
Only that all on a node's left is smaller than all on its right. The node itself
is just the chunk that came first.""")

print("""
## Finding the best fit

A large request gets the smallest chunk that is big enough. malloc follows the
bits of the size it needs. Since any node could be the best, it weighs each one
on the way. If the way ends, the next larger sizes are in the last branch to
the right that it did not take.

?? The trie holds 520, 600, 648 and 736. Which does malloc(604) take?""")
print()
explain(1)
p = malloc(604)
explain(0)
expect(p == d, "648 is the smallest that holds 608")
print("""
648, since it needs 608. The rest went to a bin: only a small request makes its
rest dv.""")
for block in walls + [p]:
    free(block)

print("""
## To remember

  - A trie branches on bits, not on comparisons. A node may be smaller or larger
    than its children.
  - It is never deeper than a size has bits, so it needs no rebalancing.

Next: heapsim lesson segments""")
