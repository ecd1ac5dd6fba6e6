/* Numbers for stacks.
 *
 * A program allocates from the same few places again and again. A walk depends
 * only on where it starts and on the words that it reads, so we keep that trail.
 * If a later call starts from the same sp and those words are unchanged, it has
 * the same stack. Comparing them is several times quicker than walking, as no
 * load has to wait for the one before. */

#include "cache.h"

#include <errno.h>

/* A trail is large, and a miss costs only a walk. So there are more sets only
 * for a program that goes on missing. */
enum { FIRST_SETS = 1 << 5, MOST_SETS = 1 << 10, WAYS = 4, MISSES_PER_SET = 256 };
static struct growth growth = {.mask = FIRST_SETS - 1};

/* A set holds the latest trails of the calls that hash to it. Whoever finds it
 * busy does without. That is rare, since each thread has its own values of sp. */
static struct set {
  uint64_t keys[WAYS];
  uint32_t stacks[WAYS];
  uint8_t latest, oldest;
  bool busy;
} __attribute__((aligned(64))) sets[MOST_SETS];

static struct trail trails[MOST_SETS][WAYS];

/* It stops at the first difference, and so reads only what a walk would read. */
static bool is_unchanged(const struct trail *trail) {
  uintptr_t sp = trail->sp;
  for (const struct word *word = trail->words, *end = word + trail->length; word < end; word++)
    if (*(const uintptr_t *)(sp + word->above_sp) - word->low > word->span) return false;
  return true;
}

static __attribute__((noinline)) uint32_t walk_and_number(struct walk *walk, uintptr_t first) {
  int saved = errno;
  uint64_t key = first_key(NUMBER_OF_STACK);
  uintptr_t pcs[MAX_FRAMES];
  int depth = collect(walk, first, pcs);
  for (int i = 0; i < depth; i++) key = mix(key, pcs[i]);

  union fact fact;
  if (!recall(key, &fact)) {
    uint64_t frames[MAX_FRAMES];
    for (int i = 0; i < depth; i++) frames[i] = frame_at(pcs[i]);
    fact.stack = send_stack(frames, depth);
    remember(key, fact);
  }
  errno = saved;
  return fact.stack;
}

/* Asking for the frame's address makes the compiler keep it in fp, and set the
 * frame up before this point. So fp follows from sp, and is no part of a key. */
static inline __attribute__((always_inline)) struct walk start_here(void) {
  uintptr_t pc, sp, fp = (uintptr_t)__builtin_frame_address(0);
#if defined __x86_64__
  __asm__ volatile("lea 0(%%rip), %0; mov %%rsp, %1" : "=r"(pc), "=r"(sp) : "r"(fp));
#elif defined __aarch64__
  __asm__ volatile("adr %0, 1f; 1: mov %1, sp" : "=r"(pc), "=r"(sp) : "r"(fp));
#elif defined __i386__
  __asm__ volatile("call 1f; 1: pop %0; mov %%esp, %1" : "=r"(pc), "=r"(sp) : "r"(fp));
#endif
  return (struct walk){.pc = pc, .sp = sp, .fp = fp};
}

__attribute__((noinline)) uint32_t current_stack(void *caller) {
  struct walk walk = start_here();
  uint64_t key = mix(mix(first_key(TRAIL_OF_CALL), (uintptr_t)caller), walk.sp);
  struct set *set = &sets[place_in(&growth, key)];
  struct trail *ways = trails[set - sets];
  if (__atomic_test_and_set(&set->busy, __ATOMIC_ACQUIRE)) return walk_and_number(&walk, (uintptr_t)caller);

  unsigned way = set->latest, tried = 0;
  while (tried < WAYS && !(set->keys[way] == key && is_unchanged(&ways[way]))) way = (way + 1) % WAYS, tried++;
  if (tried == WAYS) {
    count_addition(&growth, MOST_SETS, MISSES_PER_SET);
    way = set->oldest++ % WAYS;
    walk.trail = &ways[way];
    walk.trail->sp = walk.sp;
    walk.trail->length = 0;
    set->stacks[way] = walk_and_number(&walk, (uintptr_t)caller);
    set->keys[way] = walk.trail->length <= MAX_TRAIL ? key : 0;
  }
  set->latest = way;
  uint32_t stack = set->stacks[way];
  __atomic_clear(&set->busy, __ATOMIC_RELEASE);
  return stack;
}

uint32_t interrupted_stack(const void *context, uint64_t *sp) {
  struct walk walk = {0};
  start_at_context(&walk, context);
  *sp = walk.sp;
  return walk_and_number(&walk, walk.pc);
}

void forget_stacks(void) {
  forget_mappings();
  clear_cache();
}
