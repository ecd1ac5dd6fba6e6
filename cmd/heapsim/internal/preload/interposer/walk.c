/* The walk from the innermost frame outwards. */

#include "cache.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* Where a signal's context lies when the handler has returned, and its registers. */
#if defined __x86_64__
enum { CONTEXT_ABOVE_SP = 0 };
#define SAVED(context) {&context->gregs[REG_RIP], &context->gregs[REG_RSP], &context->gregs[REG_RBP], 0}
#elif defined __aarch64__
enum { CONTEXT_ABOVE_SP = sizeof(siginfo_t) };
#define SAVED(context) {&context->pc, &context->sp, &context->regs[29], &context->regs[30]}
#elif defined __i386__
enum { CONTEXT_ABOVE_SP = 3 * sizeof(int) + sizeof(siginfo_t) };
#define SAVED(context) {&context->gregs[REG_EIP], &context->gregs[REG_ESP], &context->gregs[REG_EBP], 0}
#endif

/* arm64 may keep a signature in the high bits of a return address. */
static uintptr_t without_signature(uintptr_t pc) {
#ifdef __aarch64__
  __asm__("mov x30, %0; hint #7; mov %0, x30" : "+r"(pc) : : "x30"); /* xpaclri */
#endif
  return pc;
}

/* The kernel reads the signal set before it finds fault with the request. */
bool is_readable(uintptr_t address) {
  return address && syscall(SYS_rt_sigprocmask, -1, address, 0, sizeof(uint64_t)) != 0 && errno != EFAULT;
}

static inline uintptr_t load(struct walk *walk, const void *address) {
  uintptr_t value = *(const uintptr_t *)address;
  struct trail *trail = walk->trail;
  if (!trail) return value;
  uintptr_t above_sp = (uintptr_t)address - trail->sp;
  if (trail->length < MAX_TRAIL && above_sp == (uint32_t)above_sp) trail->words[trail->length++] = (struct word){above_sp, 0, value};
  else trail->length = MAX_TRAIL + 1;
  return value;
}

/* loosen lets the latest word of the trail have any value in a range. */
static void loosen(struct trail *trail, uintptr_t low, uint32_t span) {
  if (!trail || trail->length > MAX_TRAIL) return;
  trail->words[trail->length - 1].low = low;
  trail->words[trail->length - 1].span = span;
}

/* Optimised code keeps any value in fp, which would spoil the trail. So it is
 * read only when a rule calls for it. */
static uintptr_t frame_pointer(struct walk *walk) {
  if (walk->fp_at) walk->fp = load(walk, walk->fp_at);
  walk->fp_at = 0;
  return walk->fp;
}

/* A buffer overflow may have left anything in a saved fp, and the walk must not
 * be what crashes the program. */
static bool is_on_stack(const struct walk *walk, uintptr_t address) {
  enum { PAGE = 4096 };
  if (address < walk->sp || address % sizeof address != 0) return false;
  return (!walk->wary && address / PAGE == walk->sp / PAGE) || is_readable(address);
}

void start_at_context(struct walk *walk, const void *context) {
  const mcontext_t *registers = &((const ucontext_t *)context)->uc_mcontext;
  struct { const void *pc, *sp, *fp, *link; } saved = SAVED(registers);
  uintptr_t pc = load(walk, saved.pc);
  walk->pc = pc + 1;
  walk->sp = load(walk, saved.sp);
  walk->fp_at = saved.fp;
  walk->link = saved.link ? load(walk, saved.link) : 0;
  walk->wary = true;
  if (is_readable(pc)) return;

  /* The program called a bad pointer, so blame the caller. */
  if (saved.link) {
    walk->pc = without_signature(walk->link);
  } else if (is_on_stack(walk, walk->sp)) {
    walk->pc = load(walk, (void *)walk->sp);
    walk->sp += sizeof(void *);
  }
}

static inline __attribute__((always_inline)) struct rule rule_for(uintptr_t pc) {
  uint64_t key = mix(first_key(RULE_OF_PC), pc);
  union fact known;
  if (recall(key, &known)) return known.rule;
  union fact fresh = {.rule = read_rule(pc)};
  remember(key, fresh);
  return fresh.rule;
}

/* step moves to the caller's frame, if there is one. */
static inline __attribute__((always_inline)) bool step(struct walk *walk) {
  struct rule rule = rule_for(walk->pc);
  uintptr_t cfa;
  walk->recursed = false;
  switch (rule.cfa) {
  case SP_PLUS: cfa = walk->sp + rule.cfa_offset; break;
  case FP_PLUS: cfa = frame_pointer(walk) + rule.cfa_offset; break;
  case AT_FP:
    cfa = frame_pointer(walk) + rule.cfa_offset;
    if (!is_on_stack(walk, cfa)) return false;
    cfa = load(walk, (void *)cfa);
    break;
  case IN_CONTEXT: start_at_context(walk, (void *)(walk->sp + CONTEXT_ABOVE_SP)); return true;
  default: return false;
  }

  uintptr_t pc = 0;
  if (rule.return_address == UNCHANGED) pc = walk->link;
  if (rule.return_address == AT_CFA) {
    uintptr_t at = cfa + rule.return_offset;
    if ((rule.cfa != SP_PLUS || walk->wary) && !is_on_stack(walk, at)) return false;
    pc = load(walk, (void *)at);
    uintptr_t low = walk->pc - rule.below;
    walk->recursed = without_signature(pc) - low <= rule.span;
    if (walk->recursed && pc == without_signature(pc)) loosen(walk->trail, low, rule.span);
  }
  if (rule.fp == AT_CFA) walk->fp_at = (void *)(cfa + rule.fp_offset);
  else if (rule.fp == AT_FP) walk->fp_at = (void *)(frame_pointer(walk) + rule.fp_offset);
  else if (rule.fp == NOWHERE) walk->fp_at = 0, walk->fp = 0;
  walk->pc = without_signature(pc);
  walk->sp = cfa;
  walk->link = 0;
  return pc != 0;
}

/* A list leaves out a function's calls to itself, and holds any other return
 * address once. Otherwise a program that builds a tree would have a new stack
 * for every node. */
struct list {
  uintptr_t *pcs;
  int depth;
  uint8_t hint[256]; /* by a pc's low byte: one more than the place of the latest such, or 0 */
};

static void add(struct list *list, uintptr_t pc) {
  uint8_t *hint = &list->hint[(uint8_t)pc];
  for (int i = *hint < list->depth ? *hint : list->depth; i-- > 0;)
    if (list->pcs[i] == pc) return;
  list->pcs[list->depth++] = pc;
  *hint = list->depth;
}

/* advance adds some frames, and says whether there may be more. */
static bool advance(struct walk *walk, struct list *list, int steps) {
  while (steps-- > 0) {
    if (!step(walk)) return false;
    if (!walk->recursed) add(list, walk->pc);
  }
  return true;
}

static bool reaches_user(const struct list *list) {
  for (int i = 0; i < list->depth; i++) {
    uint64_t key = mix(first_key(OWNER_OF_PC), list->pcs[i]);
    union fact fact;
    if (!recall(key, &fact)) {
      fact.is_own = ask_if_own(frame_at(list->pcs[i]));
      remember(key, fact);
    }
    if (fact.is_own) return true;
  }
  return false;
}

/* collect lists the return addresses from first outwards, and returns their
 * count. It goes a stretch at a time until it has met the user's code, so that
 * deep recursion there costs no more than shallow. If a library's frames would
 * fill the list, it keeps only the innermost of them. */
int collect(struct walk *walk, uintptr_t first, uintptr_t pcs[MAX_FRAMES]) {
  enum { INNERMOST = 16, STRETCH = 40, CALLERS = MAX_FRAMES - INNERMOST - STRETCH };
  struct list list = {.pcs = pcs};
  add(&list, first);
  while (walk->pc != first)
    if (!step(walk)) return list.depth;

  while (advance(walk, &list, STRETCH)) {
    if (reaches_user(&list)) {
      advance(walk, &list, CALLERS);
      break;
    }
    if (list.depth > INNERMOST) list.depth = INNERMOST;
  }
  return list.depth;
}
