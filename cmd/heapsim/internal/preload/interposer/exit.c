/* The end of a process, which is when leaks are looked for.
 *
 * The C and C++ libraries keep blocks to the very end, which would look like
 * leaks in every program. Both have a function that frees them, meant for
 * memory checkers, but it is not safe while other threads run. So a copy of
 * the process calls it and names those blocks, and the program itself is left
 * as it was. */

#include "interposer.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unwind.h>

void __libc_freeres(void) WEAK;
void cxx_freeres(void) __asm__("_ZN9__gnu_cxx9__freeresEv") WEAK;
int __cxa_atexit(void (*)(void *), void *, void *), __cxa_at_quick_exit(void (*)(void *), void *);

bool exit_after_fork;

static void clean_up_in_copy(void) {
  *mode = CLEANING;
  make_arena_private();

  /* The cleanup flushes every stream, which the program will do for itself. */
#ifdef __GLIBC__
  extern FILE *_IO_list_all;
  _IO_list_resetlock();
  for (FILE *stream = _IO_list_all; stream; stream = stream->_chain) __fpurge(stream), __fsetlocking(stream, FSETLOCKING_BYCALLER);
#endif

  /* A thread that was not copied may hold a lock. Give up quietly if so. */
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGALRM);
  signal(SIGALRM, SIG_DFL);
  sigprocmask(SIG_SETMASK, &others, 0);
  alarm(2);

  if (cxx_freeres) cxx_freeres();
  __libc_freeres();
}

static void clean_up(void) {
  /* Unlike fork, this runs none of the program's handlers and sends no SIGCHLD. */
  madvise(channel, sizeof *channel, MADV_DOFORK);
  long copy = find_syscall()(SYS_clone, 0, 0, 0, 0, 0);
  if (copy == 0) {
    prctl(PR_SET_DUMPABLE, 0); /* a damaged heap may crash it */
    clean_up_in_copy();
    prctl(PR_SET_DUMPABLE, 1);
    prctl(PR_SET_PTRACER, channel->heapsim_pid);
    /* The second mailbox is not for the copy, as the original's signal handlers may be using it. */
    ask(&(struct hold){0}, &(struct message){.kind = CLEANED, .argument = getpid()}, 0, 0);
    syscall(SYS_exit_group, 0);
  }
  madvise(channel, sizeof *channel, MADV_DONTFORK);
  while (copy > 0 && syscall(SYS_wait4, copy, 0, __WALL, 0) < 0 && errno == EINTR) continue;
}

/* The frames of exit lie where those of main and its callees were, and stale
 * pointers show through their gaps. So the stack that counts starts at the
 * caller of exit, with the registers that the caller had. */

#if defined __x86_64__
static const int preserved[] = {3, 6, 12, 13, 14, 15};
#elif defined __aarch64__
static const int preserved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
#elif defined __i386__
static const int preserved[] = {3, 5, 6, 7};
#endif
enum { PRESERVED = sizeof preserved / sizeof *preserved };

enum { WAYS_OUT = 4 };
static void *ways_out[WAYS_OUT];

struct caller {
  bool is_next;
  uintptr_t stack;
  uint64_t registers[PRESERVED];
};

static _Unwind_Reason_Code find_caller(struct _Unwind_Context *frame, void *argument) {
  struct caller *caller = argument;
  if (caller->is_next) {
    caller->stack = _Unwind_GetCFA(frame);
    for (int i = 0; i < PRESERVED; i++) caller->registers[i] = _Unwind_GetGR(frame, preserved[i]);
  }
  void *function = (void *)_Unwind_GetRegionStart(frame);
  caller->is_next = function == announce_exit;
  for (int i = 0; i < WAYS_OUT; i++) caller->is_next |= function == ways_out[i];
  return _URC_NO_REASON;
}

__attribute__((noinline)) void announce_exit(void *unused) {
  static pid_t announced;
  if (!connected() || *mode == CLEANING || owner != getpid() || announced == owner) return;
  announced = owner;
  abandon_hold();
  struct caller caller = {.stack = (uintptr_t)&caller};
  if (*mode == LIVE) {
    _Unwind_Backtrace(find_caller, &caller);
    prctl(PR_SET_PTRACER, channel->heapsim_pid); /* where that is needed to read our memory */
  }

  struct hold hold;
  hold_channel(&hold);
  if (*mode != ALONE && __libc_freeres && !in_arena(&hold)) clean_up(); /* the copy would share a stack that is a block */
  struct message exit = {.kind = EXIT, .argument = syscall(SYS_gettid), .size = caller.stack};
  ask(&hold, &exit, caller.registers, sizeof caller.registers);
  release_channel(&hold);
}

/* Shells and forked children leave this way, past the exit handlers. */
static __attribute__((noreturn)) void exit_now(int status) {
  announce_exit(0);
  for (;;) syscall(SYS_exit_group, status);
}

EXPORT void _exit(int) __attribute__((alias("exit_now")));
EXPORT void _Exit(int) __attribute__((alias("exit_now")));

/* A signal handler may call this in the middle of malloc, and exit's handlers
 * may then wait for threads that allocate. */
static __attribute__((noreturn)) void exit_in_order(int status) {
  if (connected() && owner == getpid()) abandon_hold();
  NEXT(exit)(status);
  __builtin_unreachable();
}

EXPORT void exit(int) __attribute__((alias("exit_in_order")));

/* The parent leaves from inside the C library, straight after its fork. */
EXPORT int daemon(int keep_directory, int keep_descriptors) {
  exit_after_fork = true;
  int result = NEXT(daemon)(keep_directory, keep_descriptors);
  exit_after_fork = false;
  return result;
}

void watch_exits(void) {
  ways_out[0] = NEXT(exit), ways_out[1] = NEXT(quick_exit), ways_out[2] = exit_in_order, ways_out[3] = exit_now;
  __cxa_atexit(announce_exit, 0, 0); /* tied to no library, so it runs after all destructors */
  __cxa_at_quick_exit(announce_exit, 0);
}
