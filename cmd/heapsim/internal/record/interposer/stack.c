/* Call stacks.
 *
 * System libraries keep no frame pointers, so only the compiler's unwinder can
 * walk them, and it takes microseconds. But a program allocates from the same
 * few places again and again. Each slow walk teaches us how large the frame is
 * for a given return address (pc) and stack pointer (sp). On x86 the next
 * return address is the last word of that frame, so later walks are a lookup
 * and a load for each frame. A wrong guess leads to a pair that we have never
 * seen, and so back to the unwinder. Other machines use it every time. */

#include "interposer.h"

#include <unwind.h>

/* An entry is one word, so that threads need no lock: a hash of (pc, sp) in
 * the high bits, and the size of the frame in the low ones. */
enum { BUCKET_BITS = 15, WAYS = 4, SIZE_BITS = 24 };
enum { SIZE_MASK = (1 << SIZE_BITS) - 1, UNKNOWN = 0, OUTERMOST = SIZE_MASK };
static uint64_t known[1 << BUCKET_BITS][WAYS];

static uint64_t hash(uint64_t pc, uint64_t sp) {
  uint64_t mixed = (pc * 0x9e3779b97f4a7c15u) ^ sp;
  return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9u;
}

static uint64_t *bucket(uint64_t key) { return known[key >> (64 - BUCKET_BITS)]; }
static uint64_t tag(uint64_t key) { return key << 8 & ~(uint64_t)SIZE_MASK; }

static size_t frame_size(uintptr_t pc, uintptr_t sp) {
  uint64_t key = hash(pc, sp);
  for (int way = 0; way < WAYS; way++) {
    uint64_t entry = __atomic_load_n(&bucket(key)[way], __ATOMIC_ACQUIRE);
    if ((entry ^ tag(key)) <= SIZE_MASK) return entry & SIZE_MASK;
  }
  return UNKNOWN;
}

/* The newest entry goes first, and the oldest falls out. */
static void learn(uintptr_t pc, uintptr_t sp, size_t size) {
  if (frame_size(pc, sp) == size) return;
  uint64_t key = hash(pc, sp), entry = tag(key) | size;
  for (int way = 0; way < WAYS; way++) entry = __atomic_exchange_n(&bucket(key)[way], entry, __ATOMIC_ACQ_REL);
}

void forget_frames(void) {
  for (int i = 0; i < 1 << BUCKET_BITS; i++)
    for (int way = 0; way < WAYS; way++) __atomic_store_n(&known[i][way], 0, __ATOMIC_RELAXED);
}

static uintptr_t word_below(uintptr_t sp) { return ((uintptr_t *)sp)[-1]; }

/* walk_quickly returns the depth, or 0 if it meets a frame it does not know. */
static int walk_quickly(uint64_t *stack, uintptr_t pc, uintptr_t sp) {
  for (int depth = 0;; pc = word_below(sp)) {
    size_t size = frame_size(pc, sp);
    if (size == UNKNOWN) return 0;
    stack[depth++] = pc;
    if (size == OUTERMOST || depth == MAX_FRAMES) return depth;
    sp += size;
  }
}

struct walk {
  uint64_t *stack;
  int depth;
  uintptr_t pc, sp; /* of the last frame stored or, before that, the first one wanted */
  bool cut;         /* there were more frames than fit */
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *argument) {
  struct walk *walk = argument;
  uintptr_t pc = _Unwind_GetIP(frame), sp = _Unwind_GetCFA(frame);
  if (pc == 0) return _URC_END_OF_STACK;
  if (walk->depth == 0 && pc != walk->pc) return _URC_NO_REASON; /* one of our own */

  /* Signal frames and other machines fail this test, and are never learnt. */
  if (walk->depth > 0 && sp > walk->sp && sp - walk->sp < OUTERMOST && word_below(sp) == pc)
    learn(walk->pc, walk->sp, sp - walk->sp);
  if (walk->depth == MAX_FRAMES) {
    walk->cut = true;
    return _URC_END_OF_STACK;
  }
  log_mapping(pc);
  walk->stack[walk->depth++] = walk->pc = pc;
  walk->sp = sp;
  return _URC_NO_REASON;
}

int capture(uint64_t *stack, uintptr_t pc, uintptr_t sp) {
  int depth = walk_quickly(stack, pc, sp);
  if (depth > 0) return depth;

  struct walk walk = {stack, 0, pc, sp, false};
  _Unwind_Backtrace(visit, &walk);
  if (walk.depth == 0) {
    log_mapping(pc);
    stack[walk.depth++] = pc;
  } else if (!walk.cut) {
    learn(walk.pc, walk.sp, OUTERMOST);
  }
  return walk.depth;
}
