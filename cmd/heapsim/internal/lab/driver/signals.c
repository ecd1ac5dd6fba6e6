/* Where the allocator is when it crashes, gives up or writes a watched byte. */

#include "context.h"

#include <execinfo.h>
#include <string.h>
#include <sys/mman.h>

/* Every frame is given as a return address: one past the instruction meant.
 * The first is stored before the walk, which a smashed stack may end. */
void heapsim_take_stack(uint64_t *stack, const ucontext_t *context) {
  void *frames[MAX_FRAMES];
  int depth = 0;
  memset(stack, 0, MAX_FRAMES * sizeof *stack);
  if (context) stack[depth++] = (uintptr_t)PC(context) + 1;
  for (int i = 0, count = backtrace(frames, MAX_FRAMES - 1); i < count; i++)
    if (!context || frames[i] != (void *)PC(context)) stack[depth++] = (uintptr_t)frames[i];
}

static _Noreturn void stop_here(int verdict, const ucontext_t *context) {
  /* A tick would write its own stack over this one. */
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  if (!state->stopping && !job->watch) {
    job->verdict = verdict;
    job->stack_count = 1;
    heapsim_take_stack(job->stacks[0], context);
  }
  heapsim_stop(verdict);
}

/* These two take the place of the C library's. */

void exit(int status) {
  job->code = status;
  stop_here(EXITED, NULL);
}

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
  for (int i = 0; i < MAX_TEXT && condition[i]; i++) job->text[i] = condition[i];
  stop_here(ASSERTED, NULL);
}

/* To find who writes a byte, its page is made read-only. Each write to the
 * page then faults, is let through for one instruction, and traps. */

#ifdef __aarch64__
/* A store never jumps, so a breakpoint in place of the next instruction will do. */
static void trap_after_one(ucontext_t *context, bool on) {
  enum { BREAKPOINT = 0xd4200000 };
  uint32_t *next = (uint32_t *)PC(context) + on;
  mprotect((void *)((uintptr_t)next & -state->page_size), state->page_size, PROT_READ | PROT_WRITE | PROT_EXEC);
  if (on) state->displaced = *next;
  *next = on ? BREAKPOINT : state->displaced;
  __builtin___clear_cache((char *)next, (char *)(next + 1));
}
#else
static void trap_after_one(ucontext_t *context, bool on) {
  enum { TRAP_FLAG = 0x100 };
  greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
  *flags = on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}
#endif

static unsigned char *watched_byte(void) { return (unsigned char *)(uintptr_t)job->watch; }
static uintptr_t watched_page(void) { return job->watch & -(uint64_t)state->page_size; }
static void protect(int access) { mprotect((void *)watched_page(), state->page_size, access); }

void heapsim_watch(void) {
  state->watching = true;
  protect(PROT_READ);
}

static void step_once(ucontext_t *context) {
  heapsim_take_stack(job->stacks[0], context);
  state->watched = *watched_byte();
  protect(PROT_READ | PROT_WRITE);
  trap_after_one(context, true);
}

static void after_step(ucontext_t *context) {
  trap_after_one(context, false);
  if (state->watched == job->watch_value && *watched_byte() != state->watched) {
    job->stack_count = 1;
    job->code = *watched_byte();
    heapsim_stop(CHANGED);
  }
  protect(PROT_READ);
}

static void on_fault(int signal, siginfo_t *info, void *argument) {
  ucontext_t *context = argument;
  uintptr_t address = (uintptr_t)info->si_addr;
  if (signal == SIGSEGV && job->mode == RECORD && heapsim_touch(address)) return;
  if (signal == SIGSEGV && state->watching && address - watched_page() < state->page_size) return step_once(context);
  if (signal == SIGTRAP && state->watching) return after_step(context);

  enum { NEAR = 1 << 16 };
  job->code = signal;
  job->address = info->si_code == SI_KERNEL ? UINT64_MAX : address; /* not even a possible address */
  stop_here(signal == SIGSEGV && address - SP(context) + NEAR < 2 * NEAR ? OVERFLOWED : SIGNALLED, context);
}

void heapsim_catch_signals(void) {
  enum { STACK_SIZE = 1 << 17 };
  sigaltstack(&(stack_t){.ss_sp = heapsim_map(0, STACK_SIZE), .ss_size = STACK_SIZE}, NULL);
  void *frame;
  backtrace(&frame, 1); /* the first call loads a library, which a handler must not */

  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  sigaddset(&action.sa_mask, SIGALRM);
  int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigaction(faults[i], &action, NULL);
  int ignored[] = {SIGXFSZ, SIGINT, SIGHUP, SIGTERM}; /* heapsim gets the last three too, and then ends the driver */
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++) sigaction(ignored[i], &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}
