/* The simulated heap's memory, and the sizes of the blocks in it.
 *
 * The library keeps the sizes for two reasons: to fill a freed block without
 * waiting for heapsim, and to go on serving realloc once heapsim is gone. */

#include "interposer.h"

struct arena arena;

/* A byte for each place where a block may start holds 0, or the size plus one,
 * or LARGE. Large blocks lie far enough apart for a coarser table of words. */
enum { GRAIN = 8, SMALL_BLOCK = 253, LARGE = 255, LARGE_GRAIN = 256 };
static uint8_t *small_sizes;
static size_t *large_sizes;

/* The arena is far larger than the heap. Its middle is closed, so that a write
 * that runs away soon crashes, as it would anywhere, and does not fill the
 * machine's memory. Blocks lie at both ends, and push the fence back. */
enum { RESERVED = 64 << 10, MARGIN = 256 << 10 };
static size_t fence_start = RESERVED, fence_end;

void fence_arena(void) {
  mprotect(arena.base, RESERVED, PROT_NONE);
  if (fence_start < fence_end) mprotect(arena.base + fence_start, fence_end - fence_start, PROT_NONE);
}

static void open_range(size_t start, size_t end) { mprotect(arena.base + start, end - start, PROT_READ | PROT_WRITE); }

static void push_fence(size_t start, size_t end) {
  if (fence_start >= fence_end || end + MARGIN <= fence_start || start >= fence_end + MARGIN) return;
  size_t low = (end / MARGIN + 2) * MARGIN, high = start < 2 * MARGIN ? 0 : (start / MARGIN - 1) * MARGIN;
  bool is_low = start + end < fence_start + fence_end;
  if (is_low ? low >= fence_end : high <= fence_start) open_range(fence_start, fence_end), fence_start = fence_end;
  else if (is_low) open_range(fence_start, low), fence_start = low;
  else open_range(high, fence_end), fence_end = high;
}

bool open_arena(struct link *link) {
  size_t size = link->channel->arena_size, small = size / GRAIN, bytes = small + size / LARGE_GRAIN * sizeof(size_t);
  if ((small_sizes = map_zeros(0, bytes)) == MAP_FAILED) return false;
  madvise(small_sizes, bytes, MADV_DONTDUMP);
  large_sizes = (size_t *)(small_sizes + small);
  arena = (struct arena){link->arena, link->private_view, size};
  fence_end = size;
  fence_arena();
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
  if (in_arena(block)) push_fence(offset_of(block), offset_of(block) + size);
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
