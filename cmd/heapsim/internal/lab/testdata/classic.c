/* The interface of the first CS:APP lab. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

team_t team = {"team", "name", "login", "", ""};

static void *grow(int size) {
  void *start = mem_sbrk(size);
  return start == (void *)-1 ? NULL : start;
}

#include "poor.h"

int mm_init(void) { return freed = NULL, freed_count = 0; }
void *mm_malloc(size_t size) { return allocate(size); }
void mm_free(void *payload) { release(payload); }
void *mm_realloc(void *payload, size_t size) { return resize(payload, size); }
int mm_checkheap(int verbose) { return is_sound() ? 0 : -1; }
