/* A table of fixed size from 64-bit hashes to facts, which may forget any of
 * them. Threads share it without a lock: an entry holds its key XORed with its
 * fact, so one that is half written matches no key. */

#include "frames.h"

enum { BUCKET_BITS = 16, WAYS = 4 };

static struct entry { uint64_t check, words[2]; } buckets[1 << BUCKET_BITS][WAYS];

uint64_t cache_seed = 0x243f6a8885a308d3u;

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)

static struct entry *bucket(uint64_t key) { return buckets[key >> (64 - BUCKET_BITS)]; }
static uint64_t check(uint64_t key, union fact fact) { return key ^ fact.words[0] ^ fact.words[1] * 0x9e3779b97f4a7c15u; }

bool recall(uint64_t key, union fact *fact) {
  for (struct entry *entry = bucket(key), *end = entry + WAYS; entry < end; entry++) {
    *fact = (union fact){{LOAD(entry->words[0]), LOAD(entry->words[1])}};
    if (LOAD(entry->check) == check(key, *fact)) return true;
  }
  return false;
}

/* The newest entry goes first, and the oldest falls out. */
void remember(uint64_t key, union fact fact) {
  struct entry moving = {check(key, fact), {fact.words[0], fact.words[1]}};
  for (struct entry *entry = bucket(key), *end = entry + WAYS; entry < end && moving.check; entry++) {
    struct entry older = {LOAD(entry->check), {LOAD(entry->words[0]), LOAD(entry->words[1])}};
    STORE(entry->words[0], moving.words[0]);
    STORE(entry->words[1], moving.words[1]);
    STORE(entry->check, moving.check);
    moving = older;
  }
}

/* A new seed changes every key, so nothing has to be erased. */
void clear_cache(void) { __atomic_add_fetch(&cache_seed, 0x13198a2e03707345u, __ATOMIC_SEQ_CST); }
