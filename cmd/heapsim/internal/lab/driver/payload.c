/* Payloads. Each is filled with a pattern that depends on its block and on the
 * offset, so that a copy from the wrong block or to the wrong place shows. No
 * byte of it is 0, since that is what allocators write most. */

#include "job.h"

typedef uint64_t __attribute__((may_alias)) word;

static const uint64_t STEP = 0x9e3779b97f4a7c15u, NEVER_ZERO = 0x8080808080808080u;

static uint64_t seed(size_t block, size_t offset) { return block * 0xbf58476d1ce4e5b9u + offset / 8 * STEP; }

static unsigned char byte_at(size_t block, size_t offset) { return (seed(block, offset) | NEVER_ZERO) >> offset % 8 * 8; }

void heapsim_fill(size_t block, size_t from) {
  struct block b = state->blocks[block];
  for (; from < b.size && from % 8; from++) b.start[from] = byte_at(block, from);
  for (uint64_t s = seed(block, from); from + 8 <= b.size; from += 8, s += STEP) *(word *)(b.start + from) = s | NEVER_ZERO;
  for (; from < b.size; from++) b.start[from] = byte_at(block, from);
}

static bool byte_is(size_t block, size_t offset, unsigned char expected) {
  unsigned char found = state->blocks[block].start[offset];
  if (found != expected) job->damage = (struct damage){block, offset, expected, found};
  return found == expected;
}

bool heapsim_holds(size_t block, size_t size) {
  unsigned char *start = state->blocks[block].start;
  size_t at = 0;
  for (uint64_t s = seed(block, 0); at + 8 <= size && *(word *)(start + at) == (s | NEVER_ZERO); s += STEP) at += 8;
  for (; at < size; at++)
    if (!byte_is(block, at, byte_at(block, at))) return false;
  return true;
}

bool heapsim_holds_byte(size_t block, size_t offset) { return state->blocks[block].start[offset] == byte_at(block, offset); }

bool heapsim_is_zero(size_t block) {
  for (size_t at = 0; at < state->blocks[block].size; at++)
    if (!byte_is(block, at, 0)) return false;
  return true;
}

bool heapsim_sweep(void) {
  for (size_t block = 1; block <= job->block_count; block++)
    if (state->blocks[block].size && !heapsim_holds(block, state->blocks[block].size)) return false;
  return true;
}
