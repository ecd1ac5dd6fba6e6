#include "cache.h"

struct cache cache;
struct growth cache_growth = {.mask = FIRST_BUCKETS - 1};

void count_addition(struct growth *growth, uint32_t most_places, uint32_t additions_per_place) {
  uint32_t places = PEEK(growth->mask) + 1;
  if (places < most_places && ++growth->additions > places * additions_per_place) __atomic_store_n(&growth->mask, 2 * places - 1, __ATOMIC_RELAXED);
}

/* The newest entry goes first, and the oldest falls out. */
void remember(uint64_t key, union fact fact) {
  count_addition(&cache_growth, MOST_BUCKETS, BUCKET_SIZE / 2);
  struct cache_entry *entries = bucket_of(key);
  for (int i = BUCKET_SIZE - 1; i > 0; i--) entries[i] = entries[i - 1];
  entries[0] = (struct cache_entry){check_of(key, fact), {fact.words[0], fact.words[1], fact.words[2]}};
}

/* A new seed changes every key, so nothing has to be erased. */
void clear_cache(void) { __atomic_add_fetch(&cache.seed, 0x13198a2e03707345u, __ATOMIC_SEQ_CST); }
