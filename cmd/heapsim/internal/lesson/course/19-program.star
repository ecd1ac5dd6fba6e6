# Run your own C program on this heap
# This lesson makes mistakes on purpose, so "heapsim run" reports them.
heap(dlmalloc="2.8.6", bits=64, guard=0)

print("""## A C file

On Linux, with a C compiler, heapsim builds a C file and runs it on the
simulated heap. This one makes mistakes on purpose:

  // hi.c
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  char *copy(const char *text) {
      char *p = malloc(strlen(text));
      return strcpy(p, text);
  }
  int main(void) {
      char *name = copy("Ada");
      printf("hello, %s\\n", name);
      free(name);
      name = strdup("Grace");
  }

?? Built with cc, this prints its greeting and ends well. Find two mistakes.""")

print("""
  $ heapsim hi.c
  hello, Ada
  overrun: block #1 (3 bytes, allocated at hi.c:6) was written past its end: at
      offset 3 the guard holds 00, not fd
    noticed at hi.c:12 in main
        free(name);
    allocated at hi.c:6 in copy
        char *p = malloc(strlen(text));
      called from hi.c:10 in main

  leak: 6 bytes in block #2, lost, from hi.c:13 in main
        name = strdup("Grace");
  ...

The first is the missing byte for the NUL. A program's stores go straight to
memory, so the guard shows the damage later, at the free. The report leads back
to the malloc, and that is the line to mend. The second is a leak.

For a program the tracker also has a quarantine. It holds freed blocks back for
a while, so that it can tell if anything still writes to them.""")

print("""
## Why it seemed to work

Your machine has 8-byte words, so a program gets a 64-bit heap, and the later
dlmalloc 2.8.6. Three sizes of the earlier lessons double: a head has 8 bytes,
the alignment is 16, and the smallest chunk has 32.

?? With no guard, how far past its 3 bytes can name be written before the next
head is hit?""")
name = malloc(3)
other = malloc(3)
strcpy(name, "Ada")
expect(other - name == 32 and malloc_usable_size(name) == 24 and name % 16 == 0)
print("""
21 bytes, since the payload has 24. Here is name, with another block after it:
""")
hexdump(name)
print("""
So the bug waits for a name of exactly 24 letters, or 40, or 56.""")
for size in [24, 40, 56]:
    p = malloc(size)
    expect(malloc_usable_size(p) == size, "there is no slack")
    free(p)
free(other)
free(name)

print("""
## To remember

  - A program that runs well may still be wrong. Slack hides small overruns, and
    nothing complains of a leak.
  - These commands take a C file of your own:

    heapsim app.c                      report its mistakes
    heapsim --explain app.c            narrate each call, as in the lessons
    heapsim view -o app.html app.c     step through it in a browser

Next: heapsim lesson laptop""")
