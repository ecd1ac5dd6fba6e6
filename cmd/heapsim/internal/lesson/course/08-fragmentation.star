# Fragmentation, utilization and throughput
heap(allocator="implicit", guard=0)

print("""## Internal fragmentation

An allocator has two goals: to be fast, and to waste little. Wasted memory is
called fragmentation, and there are two kinds. Internal fragmentation lies
INSIDE allocated blocks: it is a block's size minus the bytes asked for.

?? The book's allocator has a header and a footer, and aligns to 8. What is the
internal fragmentation of malloc(1), and of malloc(500)?""")
small = malloc(1)
large = malloc(500)
expect(large - small == 16 and malloc_usable_size(large) + 8 == 512)
print("""
15 bytes of a block of 16, and 12 of a block of 512. It hurts small blocks most.
It is easy to measure, since it depends only on the calls made so far.""")
free(small)
free(large)

print("""
## External fragmentation

We fill the heap with eight blocks from malloc(500), and free every other one.
""")
blocks = [malloc(500) for _ in range(8)]
for i in [0, 2, 4, 6]:
    free(blocks[i])
expect(malloc_footprint() == 4112)
dump()
print("""
?? 2048 bytes are free. What is the largest request that there is room for?""")
p = malloc(504)
expect(p == blocks[0] and malloc_usable_size(p) == 504, "it fills a hole")
free(p)
p = malloc(600)
expect(malloc_footprint() == 8208, "the heap had to grow")
print("""
504 bytes. For malloc(600) the heap must grow by 4096. Enough is free, but not
in one block: that is external fragmentation. Had we freed four neighbours, they
would have merged. And the allocator cannot slide the blocks together, since it
does not know where your pointers are.

It is hard to measure, as it depends on the FUTURE. Had the next four requests
been for 500 bytes, those holes would have been perfect.""")
free(p)
again = [malloc(500) for _ in range(4)]
expect(again == blocks[0::2], "the holes suit these")

print("""
## Peak utilization

One number covers both kinds. Peak utilization is the most payload that was ever
allocated at once, divided by the size of the heap. heapsim calls the heap's
size its footprint.

?? At most we held eight blocks of 500 bytes. The heap began with 4112 bytes,
and malloc(600) grew it to 8208. What did that do to the peak utilization?""")
expect(stats().peak_bytes == 4000 and malloc_max_footprint() == 8208)
expect([int(100 * 4000 / size + 0.5) for size in [4112, 8208]] == [97, 49])
print("""
It fell from 4000 / 4112, or 97%, to 4000 / 8208, or 49%.""")
for block in again + blocks[1::2]:
    free(block)

print("""
## Throughput

The other goal is throughput: calls per second. Most of the time goes into the
search, so heapsim counts the blocks that a request examines. This script keeps
up to 500 blocks of mixed sizes, and replaces them 5000 times:

  # mixed.star
  heap(guard=0)
  slots, n = [NULL] * 500, 1
  for _ in range(5000):
      n = n * 48271 % 2147483647  # a pseudo-random number
      free(slots[n % 500])
      slots[n % 500] = malloc(8 + n // 500 % (16 << n % 7))

?? Think of an implicit list with first, next and best fit, an explicit list,
and segregated lists. Which search the longest, and which waste the most?""")
print("""
  $ heapsim compare mixed.star
                                peak              blocks examined  first
  allocator                footprint utilization     mean    most  difference
  dlmalloc 2.8.3, 32 bits     98,304       83.1%      1.3       7  baseline
  implicit, first fit        102,416       79.8%    263.3     638  line 7*
  implicit, next fit         139,280       58.7%     11.2     739  line 7*
  implicit, best fit         102,416       79.8%    344.4     584  line 7*
  explicit, first fit        151,568       53.9%      3.3     238  line 7*
  segregated, first fit      106,512       76.7%      3.9      34  line 7*
  ...

First and best fit pack well, and examine hundreds of blocks. Next fit and the
LIFO list are quick, and wasteful. So the two goals pull against each other,
until segregated lists come close to both. The first row is a real allocator. It
beats them all, and we turn to it next. (Line 7, in the last column, is the
script's malloc. There each row first orders its blocks unlike dlmalloc.)""")

print("""
## To remember

  - Internal fragmentation is waste inside allocated blocks. External
    fragmentation is free memory in pieces too small for a request.
  - An allocator is judged by its throughput and its peak utilization.
  - That completes section 9.9. For exercises with fresh numbers:
    heapsim quiz --allocator implicit

Next: heapsim lesson chunks""")
