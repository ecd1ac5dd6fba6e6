/* Fork. The parent asks heapsim for the child's link beforehand, so that the
 * child needs nothing that could fail.
 *
 * The arena is shared memory, which fork does not copy. heapsim copies it
 * while parent and child both wait, and the child maps the copy in its place.
 * But the C library writes to blocks in the child before any handler of ours
 * runs, and that must not reach the parent. So the child is born without an
 * arena, and gets its own at its first fault or its first call. */

#include "interposer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>

pid_t owner;

/* The fork in progress. Its thread holds the channel. */
static struct {
  bool held;
  struct hold hold;
  sigset_t signals;
  pthread_t thread;
  struct link child;
  struct sigaction program_handler; /* of SIGSEGV */
} forking;

static void on_fault(int signal) {
  if (getpid() != owner) notice_fork();
  else if (pthread_equal(pthread_self(), forking.thread)) sigaction(signal, &forking.program_handler, 0);
  else sched_yield(); /* it will fault again, until the program's handler is back */
}

static void before_fork(void) {
  if (!connected()) return;
  int saved = errno;
  sigset_t others, signals;
  sigfillset(&others);
  sigdelset(&others, SIGSEGV);
  sigprocmask(SIG_SETMASK, &others, &signals);

  /* Fork takes this lock later, and a thread that has it may be allocating. */
  if (_IO_list_lock) _IO_list_lock();
  struct hold hold;
  hold_channel(&hold);
  forking.held = true, forking.hold = hold, forking.signals = signals, forking.thread = pthread_self();

  /* An interrupted call could not go on in the child, nor could a stack that is copied later. */
  if (*mode == ALONE || hold.nested || in_arena(&hold) || !open_link(&forking.child, channel->number)) {
    go_alone();
  } else if (forking.child.arena) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, &forking.program_handler);
    madvise(arena.base, arena.size, MADV_DONTFORK);
  }
  errno = saved;
}

static bool is_forking(void) { return forking.held && pthread_equal(pthread_self(), forking.thread); }

static void after_fork(void (*unlock_streams)(void)) {
  sigset_t signals = forking.signals;
  struct hold hold = forking.hold;
  forking.held = false;
  release_channel(&hold);
  if (unlock_streams) unlock_streams();
  sigprocmask(SIG_SETMASK, &signals, 0);
}

static void in_parent(void) {
  if (!is_forking()) return;
  int saved = errno;
  if (forking.child.arena) {
    madvise(arena.base, arena.size, MADV_DOFORK);
    sigaction(SIGSEGV, &forking.program_handler, 0);
  }
  if (forking.child.channel) {
    struct message fork = {.kind = FORK, .argument = forking.child.channel->number};
    close_link(&forking.child);
    ask(&forking.hold, &fork, 0, 0);
  }
  after_fork(_IO_list_unlock);
  if (exit_after_fork) announce_exit(0);
  errno = saved;
}

void notice_fork(void) {
  struct link link = forking.child;
  forking.child = (struct link){0};
  owner = getpid();
  if (!link.channel || !is_forking()) { /* the parent went alone, or forked behind the C library's back */
    make_arena_private();
    *mode = ALONE;
    return;
  }
  use_link(link);
  forget_stacks();
  *mode = link.arena ? LIVE : RECORDING;
  if (link.arena) sigaction(SIGSEGV, &forking.program_handler, 0);

  /* heapsim reads this channel only once it has made the copy. */
  struct hold hold = {0};
  if (ask(&hold, &(struct message){.kind = FLUSH}, 0, 0) && link.arena) {
    mremap(link.arena, arena.size, arena.size, MREMAP_MAYMOVE | MREMAP_FIXED, arena.base);
    fence_arena();
    munmap(arena.private_view, arena.size);
    arena.private_view = link.private_view;
  }
}

static void in_child(void) {
  int saved = errno;
  exit_after_fork = false;
  if (owner != getpid()) notice_fork();
  if (is_forking()) after_fork(_IO_list_resetlock);
  errno = saved;
}

void watch_forks(void) { pthread_atfork(before_fork, in_parent, in_child); }

/* The ways to fork that run no handlers. */

static long after_bare_fork(long child) {
  if (child == 0) in_child();
  else in_parent();
  return child;
}

EXPORT pid_t _Fork(void) {
  pid_t (*next)(void) = NEXT(_Fork);
  before_fork();
  return after_bare_fork(next());
}

/* A parent that waits for its child's exec could not have the arena copied. */
static bool is_fork(long clone_flags) { return !(clone_flags & (CLONE_VM | CLONE_VFORK)); }

long (*find_syscall(void))(long, ...) {
  static void *next;
  return next ? next : (next = dlsym(RTLD_NEXT, "syscall"));
}

EXPORT long syscall(long number, ...) {
  long a[6];
  va_list rest;
  va_start(rest, number);
  for (int i = 0; i < 6; i++) a[i] = va_arg(rest, long);
  va_end(rest);
  bool forks = number == SYS_clone && is_fork(a[0]) && !a[1];
#ifdef SYS_fork
  forks |= number == SYS_fork;
#endif
  if (forks) before_fork();
  long result = find_syscall()(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  return forks ? after_bare_fork(result) : result;
}

struct task {
  int (*function)(void *);
  void *argument;
};

static int run_clone(void *task) {
  after_bare_fork(0);
  int status = ((struct task *)task)->function(((struct task *)task)->argument);
  announce_exit(0);
  return status;
}

EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
  va_list rest;
  va_start(rest, argument);
  void *parent_id = va_arg(rest, void *), *storage = va_arg(rest, void *), *child_id = va_arg(rest, void *);
  va_end(rest);
  __typeof__(clone) *next = NEXT(clone);
  if (!is_fork(flags) || !function) return next(function, stack, flags, argument, parent_id, storage, child_id);
  before_fork();
  return after_bare_fork(next(run_clone, stack, flags, &(struct task){function, argument}, parent_id, storage, child_id));
}
