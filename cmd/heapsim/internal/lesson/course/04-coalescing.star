# The four cases of coalescing
heap(allocator="implicit", guard=0)

def word(p):
    return sum([byte << 8 * i for i, byte in enumerate(peek(p, 4).elems())])

def is_free(p, size):
    return word(p - 4) == size and word(p + size - 8) == size

print("""## Two neighbours, four cases

Each neighbour of a freed block is allocated or free. The book numbers the
cases like this:

                         next is allocated    next is free
    previous allocated        case 1             case 2
    previous free             case 3             case 4

Whichever it is, free leaves one free block, with one header and one footer. We
will meet all four on one heap.""")

print("""
## The heap

Here are seven blocks of 16 bytes, each from malloc(8):
""")
a, b, c, d, e, f, g = [malloc(8) for _ in range(7)]
expect(g - a == 6 * 16)
dump()

print("""
## Case 1: both neighbours are allocated

c lies between b and d. There is nothing to merge, so its two tags change from
16/1 to 16/0, and that is all.
""")
explain(1)
free(c)
explain(0)
expect(is_free(c, 16))

print("""
## Now b

    |  a 16/1  |  b 16/1  |    16/0  |  d 16/1  |  e 16/1  |  f 16/1  | g ...

?? Which case is free(b)? Which tags describe the result, and what do they hold?""")
print()
explain(1)
free(b)
explain(0)
expect(is_free(b, 32))
print("""
Case 2: the next block is free. b's header and c's footer both become 32/0.""")

print("""
## Now d

    |  a 16/1  |         32/0        |  d 16/1  |  e 16/1  |  f 16/1  | g ...

?? Which case is free(d)? Where is the header of the result?""")
print()
explain(1)
free(d)
explain(0)
expect(is_free(b, 48))
print("""
Case 3: the previous block is free. The result starts where that one did, so the
header is the one that was b's. It and d's footer become 48/0.""")

print("""
## Now f, and then e

free(f) is case 1 again, and leaves this:

    |  a 16/1  |              48/0              |  e 16/1  |    16/0  | g ...

?? After free(e), what is the largest request that fits between a and g?""")
free(f)
print()
explain(1)
free(e)
explain(0)
expect(is_free(b, 80))
print("""
Case 4 merges all three: 48 + 16 + 16 is 80. One pair of tags takes 8 of those,
so malloc(72) fits.""")
p = malloc(72)
expect(p == b and malloc_usable_size(p) == 72)

print("""
## Is one look each way enough?

free looks only at its two neighbours, and never beyond them.

?? Could there be a second free block behind a free neighbour?""")
free(p)
free(a)
free(g)
expect(is_free(a, 4096), "all is one block again")
print("""
No. Had two free blocks touched, the later of their two frees would have merged
them. That holds because every free merges at once: immediate coalescing. We
have now freed everything, and the heap is in one piece again:
""")
dump()
print("""
Some allocators prefer deferred coalescing. They leave a freed block as it is,
since the same size is often asked for again, and merge only when they must.""")

print("""
## To remember

  - In every case, the result has the header of the lowest block that is merged,
    and the footer of the highest.
  - With immediate coalescing, two free blocks never touch.

Next: heapsim lesson minimum""")
