/* An allocator likes to hand out the address that it has just been given back.
 * In a recording, a second free of the old block would then pass for the first
 * free of the new one. So when a recently freed address comes up, we keep that
 * block for a while and ask for another.
 *
 * Every free still reaches the allocator at once, so a bad one ends the program
 * where it would have anyway. Callers hold the channel. */

#include "interposer.h"

/* A prime, so that blocks of any one size spread over all the places. */
enum { PLACES = 1021 };

/* Small blocks are always kept, and others within an allowance. */
enum { SMALL = 1024, ALLOWANCE = 4 << 20 };

/* A large block is cut down to a stub that is too big for glibc's caches, in
 * which it would go on dividing the free space after its release. */
enum { STUB = 1100 };

static struct place {
  void *block;
  size_t kept; /* its size plus one, or 0 if the allocator still has it */
} recent[PLACES];

static size_t kept_bytes;

static struct place *place_of(void *block) { return &recent[(uintptr_t)block / 16 % PLACES]; }

/* note_freed returns the kept block that has had to make room, or null. The caller frees it. */
void *note_freed(void *block) {
  struct place *place = place_of(block), old = *place;
  *place = (struct place){block, 0};
  kept_bytes -= old.kept;
  return old.kept && old.block != block ? old.block : 0; /* if the same, the program is freeing it for us */
}

/* keep_if_recent says whether it has taken a block that was just allocated. */
bool keep_if_recent(void *block, size_t size) {
  struct place *place = place_of(block);
  if (!block || place->block != block || (size > SMALL && kept_bytes + size > ALLOWANCE)) return false;
  kept_bytes += size + 1 - place->kept;
  place->kept = size + 1;
  /* Only the address is wanted, and glibc never moves a block to shrink it. */
  if (size > STUB && real.is_glibc) real.realloc(block, STUB);
  return true;
}
