/* The C and C++ libraries keep blocks to the very end, such as stdout's buffer,
 * which would look like leaks in every program. Both have a function that frees
 * them, meant for memory checkers, but it is not safe while other threads run.
 * So a copy of the process calls it and logs the frees, and the program itself
 * is left as it was. */

#include "interposer.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void __libc_freeres(void) __attribute__((weak));
void cxx_freeres(void) __asm__("_ZN9__gnu_cxx9__freeresEv") __attribute__((weak));

bool cleaning_up;

static void clean_up_in_copy(void) {
  keep_image();
  cleaning_up = true;

  /* The cleanup flushes every stream, which the program will do for itself. */
#ifdef SYS_close_range
  if (syscall(SYS_close_range, 0, ~0u, 0) != 0)
#endif
    for (int fd = getdtablesize(); fd-- > 0;) close_file(fd);

  /* A thread that was not copied may hold a lock. Give up quietly if so. */
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGALRM);
  sigprocmask(SIG_SETMASK, &others, 0);
  signal(SIGALRM, SIG_DFL);
  prctl(PR_SET_DUMPABLE, 0);
  alarm(2);

  if (cxx_freeres) cxx_freeres();
  __libc_freeres();
}

void log_cleanup(void *unused) {
  (void)unused;
  if (cleaning_up || !logging() || !owns_image()) return;
  append(EXITING, 0, 0, 0, 0, 0);
  if (!__libc_freeres) return;

  /* Unlike fork, this runs none of the program's handlers and sends no SIGCHLD. */
  long copy = syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (copy == 0) {
    clean_up_in_copy();
    syscall(SYS_exit_group, 0);
  }
  while (copy > 0 && waitpid(copy, 0, __WALL) < 0 && errno == EINTR) continue;
}
