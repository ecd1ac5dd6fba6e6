/* The interface of the newer CS:APP labs. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#ifdef DRIVER
#define malloc mm_malloc
#define calloc mm_calloc
#define realloc mm_realloc
#define free mm_free
#define memcpy mem_memcpy
#define memset mem_memset
#endif

static void *grow(intptr_t size) {
  void *start = mem_sbrk(size);
  return start == (void *)-1 ? NULL : start;
}

#include "poor.h"

bool mm_init(void) { return freed = NULL, freed_count = 0, true; }
void *malloc(size_t size) { return allocate(size); }
void free(void *payload) { release(payload); }
void *realloc(void *payload, size_t size) { return resize(payload, size); }
bool mm_checkheap(int line) { return is_sound(); }

void *calloc(size_t count, size_t size) {
  void *payload = malloc(count * size);
  return payload ? memset(payload, 0, count * size) : NULL;
}
