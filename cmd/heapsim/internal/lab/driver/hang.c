/* A timer ticks, and looks whether the allocator is still in the same call.
 *
 * Most endless loops go round a ring or step by 0, and so come back to a state
 * that they were in before. That is proof. Any other call has hung when it has
 * had the job's patience in processor time, and much more than any call before
 * it. So neither a slow allocator nor a busy machine is taken for a loop. A
 * call that waits uses no processor, and is given longer by the clock. */

#include "context.h"

#include <errno.h>
#include <string.h>
#include <sys/time.h>

enum { LONGEST_TICK = 2000000, PROOF_INTERVAL = 30000000, SLOWER = 10, WAITING = 3 };

static uint64_t tick_length(void) {
  uint64_t length = job->patience / (2 * MAX_STACKS);
  return length < LONGEST_TICK ? length : LONGEST_TICK;
}

static uint64_t hash(uint64_t sum, const void *start, size_t size) {
  typedef uint32_t __attribute__((may_alias, aligned(1))) word;
  for (size_t i = 0; i < size / 4; i++) sum = ((sum ^ ((const word *)start)[i]) * 0x9e3779b97f4a7c15u) ^ sum >> 32;
  return sum;
}

static uint64_t hash_registers(const ucontext_t *context) {
#ifdef __aarch64__
  return hash(1, &context->uc_mcontext, sizeof context->uc_mcontext);
#else
  return hash(hash(1, context->uc_mcontext.gregs, sizeof(gregset_t)), context->uc_mcontext.fpregs, sizeof *context->uc_mcontext.fpregs);
#endif
}

/* The memory is looked at only for registers that were seen a while before: on
 * a busy machine, ticks may come with no instruction between them. A loop that
 * calls the C library may be waiting for the time to change, and proves nothing. */
static bool has_come_round(const ucontext_t *context) {
  extern char __data_start[], _end[];
  if ((uintptr_t)PC(context) > (uintptr_t)_end) state->stuck.has_no_proof = true;
  if (state->stuck.has_no_proof) return false;

  uint64_t registers = hash_registers(context);
  struct seen *seen = &state->stuck.seen[registers % MAX_SEEN];
  if (seen->registers != registers) {
    *seen = (struct seen){registers, .spent = state->stuck.spent};
    return false;
  }
  if (state->stuck.spent - seen->spent < PROOF_INTERVAL) return false;
  seen->spent = state->stuck.spent;
  enum { RED_ZONE = 128 };
  char *low = (char *)SP(context) - RED_ZONE;
  uint64_t before = seen->memory, stack = hash(1, low, state->stack_top - low);
  seen->memory = hash(hash(stack, __data_start, _end - __data_start), HEAP, job->heap_size);
  if (before && seen->memory != before) state->stuck.has_no_proof = true; /* it counts in memory, so spare the work */
  return seen->memory == before;
}

static void look_at(const ucontext_t *context) {
  struct stuck *stuck = &state->stuck;
  uint64_t place = job->at * 4 + job->stage;
  if (place != stuck->place || job->stage == IN_DRIVER) {
    if (stuck->spent > job->longest) job->longest = stuck->spent;
    *stuck = (struct stuck){.place = place};
    job->stack_count = 0;
    return;
  }
  stuck->spent += heapsim_cpu_time() - stuck->since;
  uint64_t allowed = job->patience + SLOWER * job->longest, waited = ++stuck->ticks * tick_length();
  if (!job->watch) heapsim_take_stack(job->stacks[job->stack_count++ % MAX_STACKS], context);
  bool is_asleep = waited > WAITING * allowed && stuck->spent < waited / 8;
  if (stuck->spent > allowed || is_asleep || has_come_round(context)) heapsim_stop(HUNG);
}

static void on_tick(int signal, siginfo_t *info, void *context) {
  int saved = errno;
  if (!state->stopping) look_at(context);
  state->stuck.since = heapsim_cpu_time(); /* the handler's own time does not count */
  errno = saved;
}

void heapsim_start_timer(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART}, NULL);
  struct timeval tick = {0, tick_length() / 1000};
  setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);
}
