# The size you ask for is not the size you get
heap(guard=0)

print("""## Requests and chunks

Three rules turn a request into a chunk size:

  1. Add 4 bytes for the head.
  2. Round up to a multiple of 8, so that every pointer suits a double.
  3. Take at least 16: once free, a chunk needs a head, two links and a foot.

malloc_usable_size(p) tells how many bytes the payload really has.

    request   chunk   usable""")
for request, want in [(0, 16), (1, 16), (12, 16), (13, 24), (20, 24), (21, 32), (100, 104)]:
    p = malloc(request)
    usable = malloc_usable_size(p)
    expect(usable + 4 == want)
    print("   ", ("      " + str(request))[-7:], ("      " + str(usable + 4))[-7:], ("       " + str(usable))[-8:])
    free(p)

print("""
## Watching malloc think

From here on heapsim explains each call. malloc looks in these places, in order:

  - the bins, which are lists of freed chunks, filed by size. A chunk below 256
    bytes is small, and goes in small bin number size / 8. malloc tries that
    bin and the next one up;
  - dv, one free chunk that is kept aside (it has a lesson of its own);
  - top, the unused end of the heap. To split it is to cut a chunk off it.
""")
explain(1)
a = malloc(1)
b = malloc(13)
explain(0)
expect(b - a == 16)

print("""
## What it costs
""")
dump()
print("""
a and b asked for 14 bytes together, and took 40. Space lost inside chunks like
this is called internal fragmentation. A million 1-byte blocks take 16 million
bytes; one array of a million bytes takes little more than a million.

The slack also hides bugs. Write 2 bytes to a, or 12, and nothing breaks. Write
13, and you hit b's head. The lesson "overrun" does just that.""")
free(a)
free(b)

print("""
## To remember

  - Bins, heads and dumps speak of chunk sizes, never of requests.
  - Requests of 13 to 20 bytes are all the same to the allocator.

Next: heapsim lesson merging""")
