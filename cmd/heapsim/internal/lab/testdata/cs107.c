/* The interface of Stanford's CS107. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "./allocator.h"
#include "./debug_break.h"

static char *top, *end;

static void *grow(size_t size) { return size <= (size_t)(end - top) ? (top += size) - size : NULL; }

#include "poor.h"

bool myinit(void *start, size_t size) { return top = start, end = top + size, freed = NULL, freed_count = 0, true; }
void *mymalloc(size_t size) { return size > MAX_REQUEST_SIZE ? NULL : allocate(size); }
void myfree(void *payload) { release(payload); }
void *myrealloc(void *payload, size_t size) { return resize(payload, size); }
void dump_heap(void) { printf("%p\n", top); }

bool validate_heap(void) {
  if (!is_sound()) breakpoint();
  return is_sound();
}
