/* Takes stacks in awkward places, and checks each against libgcc's unwinder or
 * against what is known about it. Prints what differs. */

#define _GNU_SOURCE
#include "stack.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#define FRAME __attribute__((noinline, noclone))
#define KEEP(x) __asm__ volatile("" ::"r"(x) : "memory") /* also prevents a tail call */
#define CHECK(condition) (void)((condition) || printf("line %d: %s\n", __LINE__, #condition))

enum { MAX_STACKS = 4096, PAGE_MASK = 4095 };

struct stack { int depth; uint64_t frames[1024]; };
static struct stack sent[MAX_STACKS];
static uint32_t sent_count;
static uint64_t own_frame; /* if set, the only one that is the user's */

uint32_t send_object(const char *path) { return *path == '/'; }

uint32_t send_stack(const uint64_t *frames, int depth) {
  uint32_t number = __atomic_add_fetch(&sent_count, 1, __ATOMIC_RELAXED);
  if (number >= MAX_STACKS) abort();
  sent[number].depth = depth;
  memcpy(sent[number].frames, frames, depth * sizeof *frames);
  return number;
}

/* An offset and its address agree within a page. */
static bool same(uint64_t a, uint64_t b) { return ((a ^ b) & PAGE_MASK) == 0; }

bool ask_if_own(uint64_t frame) { return !own_frame || same(frame, own_frame); }

static bool holds(uint32_t stack, uint64_t pc) {
  for (int i = 0; i < sent[stack].depth; i++)
    if (same(sent[stack].frames[i], pc)) return true;
  return false;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *argument) {
  struct stack *stack = argument;
  int interrupted = 0;
  uint64_t pc = _Unwind_GetIPInfo(frame, &interrupted) + interrupted;
  bool repeated = false;
  for (int i = 0; i < stack->depth; i++) repeated |= stack->frames[i] == pc;
  if (pc && !repeated) stack->frames[stack->depth++] = pc;
  return _URC_NO_REASON;
}

FRAME static uint32_t take(void) {
  uint32_t stack = current_stack(__builtin_return_address(0));
  KEEP(stack);
  return stack;
}

FRAME static void compare(void) {
  struct stack want = {0}, *got = &sent[current_stack(__builtin_return_address(0))];
  _Unwind_Backtrace(visit, &want);
  CHECK(got->depth == want.depth - 1);
  for (int i = 0; i < got->depth; i++) CHECK(same(got->frames[i], want.frames[i + 1]));
}

/* Two callers reach this one with the same sp, and frames of different sizes. */
FRAME static void variable(int n) { char scratch[n]; KEEP(scratch); compare(); KEEP(0); }
FRAME static void padded(void) { char pad[256]; KEEP(pad); variable(16); KEEP(0); }
FRAME static void bare(int n) { variable(n); KEEP(0); }

FRAME static void realigned(int n) { _Alignas(64) char a[64]; char b[n]; KEEP(a); KEEP(b); compare(); KEEP(0); }
FRAME static void large(void) { char a[300000]; KEEP(a); compare(); KEEP(0); }
static int order(const void *a, const void *b) { compare(); return *(char *)a - *(char *)b; }
static void on_signal(int number) { compare(); KEEP(number); }

static void *agree_with_libgcc(void *unused) {
  for (int n = 16; n < 512; n += 16) padded(), bare(n), realigned(n), large();
  qsort((char[]){3, 1, 2, 5, 4}, 5, 1, order);
  raise(SIGUSR1);
  return unused;
}

FRAME static void tree(int height) {
  take();
  if (height > 0) tree(height - 1), tree(height - 1);
  KEEP(0);
}

/* A library with two hundred functions, the last of which recurses. */
FRAME static uint32_t recurse(int n) { uint32_t stack = n ? recurse(n - 1) : take(); KEEP(stack); return stack; }
#define LINK(name, next) FRAME static uint32_t name(int n) { uint32_t stack = next(n); KEEP(stack); return stack; }
#define FIVE(x, next) LINK(x##1, next) LINK(x##2, x##1) LINK(x##3, x##2) LINK(x##4, x##3) LINK(x, x##4)
#define FORTY(x, next) FIVE(x##a, next) FIVE(x##b, x##a) FIVE(x##c, x##b) FIVE(x##d, x##c) \
  FIVE(x##e, x##d) FIVE(x##f, x##e) FIVE(x##g, x##f) FIVE(x, x##g)
FORTY(p, recurse) FORTY(q, p) FORTY(r, q) FORTY(s, r) FORTY(t, s)

FRAME static void reach_the_user(void) {
  own_frame = (uintptr_t)__builtin_return_address(0);
  forget_stacks();
  CHECK(holds(t(5000), own_frame));
  own_frame = 0;
}

FRAME static void smashed(int n, uintptr_t junk) {
  char scratch[n];
  KEEP(scratch);
  volatile uintptr_t *saved_fp = __builtin_frame_address(0), good = *saved_fp;
  *saved_fp = junk;
  CHECK(holds(take(), (uintptr_t)__builtin_return_address(0)));
  *saved_fp = good;
}
FRAME static void above_smashed(int n, uintptr_t junk) { char scratch[n]; KEEP(scratch); smashed(n, junk); KEEP(0); }

static sigjmp_buf recovery;
static uint32_t crash;
static void on_crash(int number, siginfo_t *info, void *context) { KEEP(info); crash = interrupted_stack(context, &(uint64_t){0}); siglongjmp(recovery, number); }
FRAME static void store(int *volatile at) { *at = 1; }
FRAME static void call(void (*volatile function)(void)) { function(); KEEP(0); }
FRAME static void overflow(int n) { char pad[512]; KEEP(pad); if (n) overflow(n + 1); KEEP(0); }

FRAME static void crash_in(int how) {
  if (sigsetjmp(recovery, 1) == 0) how == 0 ? store(0) : how == 1 ? call(0) : overflow(1);
  if (how < 2) CHECK(same(sent[crash].frames[2], (uintptr_t)__builtin_return_address(0)));
  else CHECK(sent[crash].depth == 1 || sent[crash].depth == 2);
}

static void *crash_three_ways(void *unused) {
  static char room[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  for (int how = 0; how < 3; how++) crash_in(how);
  return unused;
}

int main(int argc, char **argv) {
  KEEP(argv);
  signal(SIGUSR1, on_signal);
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, agree_with_libgcc, 0);
  agree_with_libgcc(0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);

  uint32_t before = sent_count;
  tree(12);
  CHECK(sent_count - before == 1);

  reach_the_user();
  above_smashed(argc, (uintptr_t)0x4141414141414140);
  above_smashed(argc, 16);
  pthread_create(threads, 0, crash_three_ways, 0);
  pthread_join(*threads, 0);
  puts("done");
}
