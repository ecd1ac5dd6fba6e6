# Why your own machine gives other addresses
heap(dlmalloc="2.8.6", bits=64, guard=0)

print("""## An experiment

Pointers on your own machine will not do what these lessons say. Try this:

  // merge.c
  #include <stdio.h>
  #include <stdlib.h>
  int main(void) {
      char *a = malloc(24), *b = malloc(24), *wall = malloc(24);
      long first = (long)a, step = b - a;
      free(a);
      free(b);
      char *big = malloc(56);
      printf("a is at %#lx, and b %ld bytes on\\n", first, step);
      puts((long)big == first ? "merged" : "not merged");
      free(big);
      free(wall);
  }

?? At 64 bits a and b take 32 bytes each. What does dlmalloc do for big?""")
a, b, wall = malloc(24), malloc(24), malloc(24)
free(a)
print()
explain(1)
free(b)
big = malloc(56)
explain(0)
expect(b - a == 32 and big == a)
print("""
It has merged a and b into 64 bytes, just what big needs. To see the program say
so, use --raw: the tracker's guards and quarantine would move the blocks.

  $ heapsim --raw merge.c
  a is at 0x100000010010, and b 32 bytes on
  merged
  ...""")
free(big)
free(wall)

print("""
## On Linux, with glibc

Here is the same program on glibc's own malloc, twice:

  $ cc -o merge merge.c && ./merge && ./merge
  a is at 0x55be22c382a0, and b 32 bytes on
  not merged
  a is at 0x56249cc272a0, and b 32 bytes on
  not merged

The chunks have the same size, since glibc's malloc descends from dlmalloc. But
two things differ.

?? The address changes from run to run. Why would anyone want that?""")
print("""
An attacker who exploits an overrun needs to know where things are. So the
kernel starts the heap at a random page: address space layout randomization.
heapsim's heap always starts at one address, so that you can check your answers.
On a real machine, compare the distances between pointers, and not the pointers.""")

print("""
## The per-thread cache

The other difference is "not merged". Threads share the heap, so the allocator
must lock it, and locks are slow. glibc therefore gives each thread a cache, the
tcache, with a short LIFO list for each size up to about 1 KiB. free just puts
the chunk there. To its neighbours it still looks in use, so nothing merges.

That is the book's deferred coalescing: more throughput, for some utilization.
glibc's "fast bins" are a second such cache, for the smallest sizes.

?? GLIBC_TUNABLES can switch both off. What will the program print then?""")
print("""
  $ GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0 ./merge
  a is at 0x56435dd812a0, and b 32 bytes on
  merged

Behind the caches lies the allocator that you know.""")

print("""
## To remember

  - Real addresses are random, and real words have 8 bytes.
  - glibc keeps freed small chunks in a cache, and merges them late or never.
  - The C library allocates too: the first printf takes a buffer.
  - macOS and Windows have other allocators altogether.

That completes the main course. Three advanced lessons remain, on the parts of
dlmalloc that we have passed over.

Next: heapsim lesson dv""")
