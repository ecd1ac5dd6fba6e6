# Segregated lists sort the free blocks by size
heap(allocator="segregated", guard=0)

def word(p):
    return sum([byte << 8 * i for i, byte in enumerate(peek(p, 4).elems())])

print("""## Size classes

One list is still slow if it is long. A request for 500 bytes may have to pass
thousands of free blocks of 16. So keep several lists, one for each size class.
Here a class reaches from one power of two up to the next:

    list 4: 16 to 31     list 5: 32 to 63     list 6: 64 to 127     and so on

?? We free blocks a to d, of 24, 56, 40 and 200 bytes, in that order. No two of
them touch. Which list does each go to?""")
a, w1, b, w2, c, w3, d, w4 = [malloc(n) for n in [16, 8, 48, 8, 32, 8, 192, 8]]
for block in [a, b, c, d]:
    free(block)
expect([word(q - 4) for q in [a, b, c, d]] == [24, 56, 40, 200])
expect(word(c) == b - 4 and [word(a), word(b), word(d)] == [0, 0, 0], "only b and c share a list")
print("""
To lists 4, 5, 5 and 7. The large block is the unused rest of the heap.
""")
bins()

print("""
## Search the request's own class

p = malloc(48) needs 56 bytes. malloc goes straight to list 5, which holds the
block of 40 and then that of 56, and uses first fit there.

?? How many blocks does it look at?""")
print()
explain(1)
p = malloc(48)
explain(0)
expect(p == b)
print("""
Two. A block of the right class can still be too small. But a single LIFO list
would have begun with d, freed last, and split those 200 bytes. First fit within
a class comes close to best fit, without looking at the whole heap.""")

print("""
## A second request

List 5 now holds only the block of 40, list 6 is empty, and list 7 holds 200.

?? Which block does another malloc(48) take, and where does the remainder go?""")
print()
explain(1)
q = malloc(48)
explain(0)
expect(q == d and word(q + 52) == 144)
print("""
It splits the 200, since any block of a higher class fits. The remainder, 144
bytes, is filed by its own size, which is list 7 again. The book calls this
scheme segregated fits.""")

print("""
## Practice problem 9.10

The book also has simple segregated storage. There all blocks of a class have
the same size, and are never split or merged. It needs no tags, and no search.

?? Which pattern of calls makes that scheme waste most of its memory?""")
for block in [p, q, w1, w2, w3, w4]:
    free(block)
for size in [16, 32, 64]:
    for block in [malloc(size) for _ in range(2048 // size)]:
        free(block)
expect(malloc_footprint() == 4112, "the heap never grew")
print("""
Allocate many blocks of one class and free them all. Then do the same with the
next class, and the next. Each class keeps its memory for ever, so the heap
grows in every round, though nearly all of it is free.

We have just done that here, with 2048 bytes in blocks of 16, then 32, then 64.
Our heap never grew, because free merged each round's blocks for the next.""")

print("""
## Buddy systems

The book's last scheme, which heapsim does not run, allows only powers of two.
A block is split by halving it, and may merge only with its other half, its
buddy. The offsets of two buddies differ in one bit: the one worth their size.

?? A block of 32 bytes is at offset 0x60. Where is its buddy? And what does a
request that needs 65 bytes waste?""")
expect(0x60 ^ 32 == 0x40 and min([1 << k for k in range(10) if 1 << k >= 65]) - 65 == 63)
print("""
At 0x60 ^ 0x20, which is 0x40, and not at 0x80. So merging needs no footer. But
65 bytes take a block of 128: the price is internal fragmentation, here 63.""")

print("""
## To remember

  - malloc searches the list of the request's size class, and then larger ones.
  - A block changes lists when splitting or coalescing changes its class.
  - This is both fast and thrifty, and real allocators are built on it.

Next: heapsim lesson fragmentation""")
