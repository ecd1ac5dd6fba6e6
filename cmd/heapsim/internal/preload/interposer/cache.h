/* A table from 64-bit hashes to facts, which may forget any of them. Threads
 * share it without a lock: an entry holds its key XORed with its fact, so one
 * that is half written matches no key. */

#pragma once

#include "frames.h"

enum topic { RULE_OF_PC, OWNER_OF_PC, NUMBER_OF_STACK, TRAIL_OF_CALL };

union fact {
  uint64_t words[3];
  struct rule rule;
  bool is_own;
  uint32_t stack;
};

/* A growth says how much of a hash table is in use. Hashes would soon touch
 * every page of the whole, so the part starts small and doubles as it fills. */
struct growth { uint32_t mask, additions; };

/* Threads may lose each other's counts, which only puts a doubling off. */
void count_addition(struct growth *, uint32_t most_places, uint32_t additions_per_place);

enum { FIRST_BUCKETS = 1 << 9, MOST_BUCKETS = 1 << 15, BUCKET_SIZE = 4 };
struct cache_entry { uint64_t check, words[3]; };

extern struct cache {
  struct cache_entry buckets[MOST_BUCKETS][BUCKET_SIZE] __attribute__((aligned(128)));
  uint64_t seed;
} cache __attribute__((visibility("hidden")));
extern struct growth cache_growth __attribute__((visibility("hidden")));

void remember(uint64_t key, union fact);
void clear_cache(void);

#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

/* A key starts from first_key, and has its subject mixed in. */
static inline uint64_t mix(uint64_t key, uint64_t word) {
  key = (key ^ word) * 0x9e3779b97f4a7c15u;
  return key ^ key >> 32;
}

static inline uint64_t first_key(enum topic topic) { return PEEK(cache.seed) + (topic + 1) * 0x243f6a8885a308d3u; }

static inline uint32_t place_in(const struct growth *growth, uint64_t key) { return key >> 40 & PEEK(growth->mask); }

static inline struct cache_entry *bucket_of(uint64_t key) { return cache.buckets[place_in(&cache_growth, key)]; }

static inline uint64_t check_of(uint64_t key, union fact fact) {
  return key ^ fact.words[0] ^ fact.words[1] * 0x9e3779b97f4a7c15u ^ fact.words[2] * 0xbf58476d1ce4e5b9u;
}

/* It is here to be inlined, as a walk calls it for every frame. */
static inline bool recall(uint64_t key, union fact *fact) {
  for (struct cache_entry *entry = bucket_of(key), *end = entry + BUCKET_SIZE; entry < end; entry++) {
    *fact = (union fact){{PEEK(entry->words[0]), PEEK(entry->words[1]), PEEK(entry->words[2])}};
    if (__builtin_expect(PEEK(entry->check) == check_of(key, *fact), true)) return true;
  }
  return false;
}
