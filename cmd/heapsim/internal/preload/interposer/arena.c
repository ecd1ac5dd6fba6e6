/* The simulated heap's memory, and the sizes of the blocks in it.
 *
 * The library keeps the sizes for two reasons: to fill a freed block without
 * waiting for heapsim, and to go on serving realloc once heapsim is gone. */

#include "interposer.h"

struct arena arena;

/* A byte for each place where a block may start holds 0, or the size plus one,
 * or LARGE. Large blocks lie far enough apart for a coarser table of words. */
enum { GRAIN = 8, LARGE = 255, LARGE_GRAIN = 256 };
static uint8_t *small_sizes;
static size_t *large_sizes;

bool open_arena(struct link *link) {
  size_t size = link->channel->arena_size, small = size / GRAIN, bytes = small + size / LARGE_GRAIN * sizeof(size_t);
  if ((small_sizes = map_zeros(0, bytes)) == MAP_FAILED) return false;
  madvise(small_sizes, bytes, MADV_DONTDUMP);
  large_sizes = (size_t *)(small_sizes + small);
  arena = (struct arena){link->arena, link->private_view, size};
  link->channel->base = (uintptr_t)arena.base;
  link->channel->size_table = (uintptr_t)small_sizes;
  return true;
}

/* This is one step, and changes no byte, so other threads may run meanwhile. */
void make_arena_private(void) {
  if (arena.private_view) mremap(arena.private_view, arena.size, arena.size, MREMAP_MAYMOVE | MREMAP_FIXED, arena.base);
  arena.private_view = 0;
}

static size_t offset_of(void *block) { return (char *)block - arena.base; }
static bool may_be_block(void *pointer) { return in_arena(pointer) && offset_of(pointer) % GRAIN == 0; }

void note_block(void *block, size_t size) {
  if (!may_be_block(block)) return;
  small_sizes[offset_of(block) / GRAIN] = size <= SMALL_BLOCK ? size + 1 : LARGE;
  if (size > SMALL_BLOCK) large_sizes[offset_of(block) / LARGE_GRAIN] = size;
}

bool find_block(void *block, size_t *size) {
  uint8_t entry = may_be_block(block) ? small_sizes[offset_of(block) / GRAIN] : 0;
  if (entry) *size = entry == LARGE ? large_sizes[offset_of(block) / LARGE_GRAIN] : entry - 1u;
  return entry;
}

void forget_block(void *block) {
  if (may_be_block(block)) small_sizes[offset_of(block) / GRAIN] = 0;
}
