#include "cache.h"

struct cache cache;

/* The newest entry goes first, and the oldest falls out. */
void remember(uint64_t key, union fact fact) {
  struct cache_entry *entries = bucket_of(key);
  for (int i = BUCKET_SIZE - 1; i > 0; i--) entries[i] = entries[i - 1];
  entries[0] = (struct cache_entry){check_of(key, fact), {fact.words[0], fact.words[1], fact.words[2]}};
}

/* A new seed changes every key, so nothing has to be erased. */
void clear_cache(void) { __atomic_add_fetch(&cache.seed, 0x13198a2e03707345u, __ATOMIC_SEQ_CST); }
