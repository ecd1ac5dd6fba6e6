/* Things that programs do. The first argument picks one. A test finds a line by
 * the word in the comment at its end. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;
static void *volatile kept;
static volatile int done;

static void lose(size_t size) { kept = malloc(size), kept = 0; } /* lose */

static void churn(int calls) {
  for (int i = 0; i < calls; i++) {
    char *p = malloc(i % 100 + 1);
    memset(p, 'a', i % 100 + 1);
    free(p);
  }
}

static void reap(pid_t child) {
  int status;
  while (waitpid(child, &status, 0) < 0) assert(errno == EINTR);
  assert(status == 0);
}

static pthread_t start(void *(*function)(void *), void *argument) {
  pthread_t thread;
  assert(pthread_create(&thread, 0, function, argument) == 0);
  return thread;
}

/* Mistakes. */

static void mistakes(void) {
  char *p = malloc(24), *q = malloc(24), *r = calloc(3, 8);
  free(p);
  p[3] = 1; /* before heapsim has heard of the free */
  q[24] = 0;
  free(q); /* overrun */
  free(r);
  free(r); /* twice */
  lose(24);
}

static void busy_mistakes(void) {
  churn(20000);
  mistakes();
  char *zeros = calloc(10, 10);
  for (int i = 0; i < 100; i++) assert(zeros[i] == 0);
  free(zeros);
}

static void moves(void) {
  char *old = strdup("contents"), *p = realloc(old, 20); /* moved */
  old[0] = 1;
  p[20] = 0;
  p = realloc(p, 10); /* shrunk */
  assert(!strcmp(p, "contents"));
}

static void busy_moves(void) { churn(20000), moves(); }

/* The size lacks its sizeof, so the loop runs over the next block as well. */
static void long_overrun(void) {
  int *numbers = malloc(100);
  char *next = malloc(10);
  for (int i = 0; i < 100; i++) numbers[i] = i;
  free(numbers); /* numbers */
  free(next);
}

/* Each overrun hits the head of a chunk that has been served ahead. */
static void busy_overruns(void) {
  churn(5000);
  for (int i = 0; i < 200; i++) {
    int *numbers = malloc(40);
    for (int j = 0; j <= 14; j++) numbers[j] = j;
    free(numbers); /* each */
  }
}

/* One overrun crosses several such chunks, which are then used. */
static void busy_long_overrun(void) {
  churn(20000);
  for (int i = 0; i < 300; i++) free(malloc(100));
  int *numbers = malloc(100);
  for (int i = 0; i < 200; i++) numbers[i] = i;
  for (int i = 0; i < 20; i++) free(malloc(100));
  free(numbers);
}

/* The search for leaks must find these pointers without reading every page. */
static void sparse(void) {
  enum { WORDS = 1 << 27 };
  void **table = kept = calloc(WORDS, sizeof *table);
  table[WORDS / 2 + 1] = malloc(1), table[WORDS - 1] = malloc(2);
  lose(47);
  kept = table;
}

static void refused(void) {
  errno = 0;
  for (int i = 1; i <= 3; i++) printf("%s ", (kept = malloc(30000)) ? "ok" : strerror(errno));
  kept = 0;
}

static void sizes(void) {
  void *aligned;
  assert(posix_memalign(&aligned, 3, 8) == EINVAL && posix_memalign(&aligned, 4096, 8) == 0 && (size_t)aligned % 4096 == 0);
  char *text = realloc(strdup("text"), 1 << 20), *huge = calloc(3, 1 << 30);
  assert(!strcmp(text, "text") && malloc_usable_size(text) == 1 << 20 && huge && huge[(3ul << 30) - 1] == 0);
  assert(!malloc((size_t)1 << 60) && errno == ENOMEM);
  free(aligned), free(huge);
  assert(!realloc(text, 0));
}

/* Crashes. */

static int recurse(int depth) {
  volatile char frame[100];
  return frame[0] = recurse(depth + 1); /* recurse */
}

static void overflow(void) { recurse(0); }
static void *overflow_there(void *unused) { return recurse(0), unused; }
static void thread_overflow(void) { pthread_join(start(overflow_there, 0), 0); }
static void fail_assert(void) { printf("so far"), assert(!arguments); } /* assert */
static void killed(void) { lose(5), raise(SIGKILL); }

static void run_back(void) {
  for (char *p = malloc(10);; p--) *p = 'x'; /* run back */
}

/* A wild write lands in the memory that the library shares with heapsim. The
 * second argument seeds it. */
static void wild_write(void) {
  char line[512];
  unsigned char *start = 0, *end;
  churn(10000);
  for (FILE *maps = fopen("/proc/self/maps", "r"); !start && fgets(line, sizeof line, maps);)
    if (strstr(line, "heapsim-channel")) sscanf(line, "%p-%p", &start, &end);
  srand(atoi(arguments[2]));
  usleep(10000); /* so that heapsim is likely to be asleep */
  int range = 1 << rand() % 9;
  for (end = start + (64 << rand() % 15); start < end; start++) *start = rand() % 4 ? 0 : rand() % range;
  if (rand() % 2) raise(SIGKILL);
  churn(10000);
}

static void run_away(void) {
  for (char *p = malloc(10);; p++) *p = 'x'; /* run away */
}

static void follow_freed(void) {
  void **node = malloc(8);
  *node = node;
  free(node);
  kept = **(void ***)node; /* follow */
}

/* Where pointers are kept. */

static __thread void *volatile own;

static void *hold_in_register(void *unused) {
  own = malloc(31);
#ifdef __x86_64__
  register void *held __asm__("r12") = malloc(32);
  __asm__ volatile("mov $64, %%ecx; 1: movq $0, -520(%%rsp,%%rcx,8); loop 1b; incl %1; 2: jmp 2b" : : "r"(held), "m"(done) : "rcx");
#endif
  for (done = 1;;) pause();
}

static void *lose_argument(void *argument) { return lose(34), argument; }

static void roots(void) {
  start(hold_in_register, 0);
  while (!done) sched_yield();
  pthread_join(start(lose_argument, malloc(33)), 0); /* argument */
  void **page = mmap(0, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  page[1 << 20] = malloc(35);
  own = (char *)malloc(36) + 10;
  void *volatile local = malloc(37);
  exit(!local);
}

static void exit_over_gap(void) {
  volatile char never_set[2000];
  exit(never_set[0] = 0);
}

static void dead_stack(void) { lose(48), exit_over_gap(); }

static void *leave(void *unused) { return lose(38), exit(0), unused; }

static void exit_in_thread(void) {
  void *volatile local = malloc(39);
  pthread_join(start(leave, 0), 0);
}

static void libc_holdings(void) {
  fclose(fopen("/dev/null", "r"));
  pthread_join(start((void *)getpid, 0), 0);
  dlerror(), dlopen("missing.so", RTLD_NOW);
  setenv("HABIT", "1", 1);
  printf("%ld", (long)getchar());
  kept = malloc(40); /* kept */
}

/* Threads, forks and signals. */

static void *work(void *log) {
  while (!done) {
    churn(50);
    fputs("line\n", log);
    fclose(fopen("/dev/null", "r"));
  }
  return 0;
}

static void forks(void) {
  FILE *log = fopen("/dev/null", "w");
  pthread_t threads[] = {start(work, log), start(work, log)};
  char *text = strdup("parent");
  for (int i = 0; i < 20; i++) {
    pid_t child = fork();
    if (child == 0) {
      assert(!strcmp(text, "parent"));
      strcpy(text, "child");
      fputs(text, log);
      churn(100);
      free(text);
      _exit(0);
    }
    reap(child);
    assert(!strcmp(text, "parent"));
  }
  done = 1;
  pthread_join(threads[0], 0), pthread_join(threads[1], 0);
  free(text), fclose(log);
}

static void family(void) {
  lose(41);
  char *text = strdup("a");
  text[2] = 0;
  free(text); /* family */
  if (fork() == 0) {
    if (fork() == 0) lose(43), exit(0);
    wait(0), lose(42), exit(0);
  }
  wait(0);
}

static int scribble(void *text) { return !strcpy(text, "child"); }

static void raw_fork(void) {
  char *text = strdup("parent");
  pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child == 0) strcpy(text, "child"), free(text), lose(44), _exit(0);
  reap(child);
  assert(!strcmp(text, "parent"));
  char *stack = malloc(1 << 16);
  reap(clone(scribble, stack + (1 << 16), SIGCHLD, text));
  assert(!strcmp(text, "parent"));
  free(text), free(stack);
}

static void exit_while_busy(void) {
  FILE *log = fopen("/dev/null", "w");
  for (int i = 0; i < 3; i++) start(work, log);
  churn(5000);
}

static void *make_slow_calls(void *unused) {
  for (;;) free(calloc(1, 16 << 20)), done = 1;
}

/* The other thread is nearly always in a call. Only if this one starves does the alarm go off. */
static void beside_slow_calls(void) {
  alarm(60);
  start(make_slow_calls, 0);
  for (int i = 0; i < 20; i++) {
    for (done = 0; !done;) usleep(100);
    churn(1);
  }
}

/* A program may have a clock of its own, which is not for heapsim to read. */
int clock_gettime(clockid_t clock, struct timespec *now) { abort(); }

static sigjmp_buf escape;

static void on_alarm(int signal) {
  churn(3);
  if (++done == 200) siglongjmp(escape, 1);
}

/* The only child is the copy that cleans up at the exit. */
static void allocate_while_child_runs(int signal) {
  int saved = errno;
  for (siginfo_t child; waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && !child.si_pid;)
    free(strcpy(malloc(30000), arguments[0]));
  if (++done < 1000) ualarm(100, 0);
  errno = saved;
}

static void alarms_at_exit(void) {
  signal(SIGALRM, allocate_while_child_runs);
  raise(SIGALRM);
}

static void alarms(void) {
  signal(SIGALRM, on_alarm);
  if (!sigsetjmp(escape, 1)) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, 0);
    for (;;) churn(100), free(malloc(100000));
  }
  signal(SIGALRM, SIG_IGN);
  churn(100);
}

static pthread_t worker;
static void join_worker(void) { done = 1, pthread_join(worker, 0); }

static void exit_in_handler(void) {
  sigset_t alarm;
  sigemptyset(&alarm), sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm, 0);
  worker = start(work, kept = fopen("/dev/null", "w"));
  sigprocmask(SIG_UNBLOCK, &alarm, 0);
  atexit(join_worker);
  signal(SIGALRM, exit);
  for (ualarm(5000, 0);;) free(malloc(50000));
}

static void lose_one(void) { lose(45); }

static void starts(void) {
  char *argv[] = {arguments[0], "lose_one", 0}, *nothing[] = {0}, command[4096];
  pid_t child;
  for (int fd = 3; fd < 1024; fd++) close(fd);
  assert(posix_spawn(&child, argv[0], 0, 0, argv, nothing) == 0);
  reap(child);
  if ((child = vfork()) == 0) execve(argv[0], argv, nothing), _exit(1);
  reap(child);
  snprintf(command, sizeof command, "%s lose_one", argv[0]);
  assert(system(command) == 0);
  assert(execl("/missing", "missing", (char *)0) < 0);
  clearenv();
  execl(argv[0], argv[0], "lose_one", (char *)0);
}

/* It goes on when a byte comes, and says whether its blocks are still good. */
static void carry_on(void) {
  char *text = strdup("unharmed"), *large = memset(malloc(5000), 7, 5000), byte;
  churn(5000);
  assert(write(1, "waiting\n", 8) == 8 && read(0, &byte, 1) == 1);
  churn(100000);
  text = realloc(text, 100), large = realloc(large, 9000);
  assert(large[4999] == 7);
  pid_t child = fork();
  if (child == 0) _exit(!strcpy(text, "harmed"));
  reap(child);
  puts(text);
}

static void outlive(void) {
  if (fork() == 0) carry_on();
}

static void deep_plugin(void) {
  void *plugin = dlopen(arguments[2], RTLD_NOW | RTLD_DEEPBIND);
  free(((void *(*)(void *))dlsym(plugin, "swap"))(malloc(46)));
  dlclose(plugin);
}

#define HABIT(name) {#name, name}
static const struct { const char *name; void (*run)(void); } habits[] = {
    HABIT(mistakes), HABIT(busy_mistakes), HABIT(refused), HABIT(sizes), HABIT(overflow), HABIT(thread_overflow),
    HABIT(fail_assert), HABIT(killed), HABIT(run_away), HABIT(follow_freed), HABIT(roots), HABIT(exit_in_thread),
    HABIT(libc_holdings), HABIT(forks), HABIT(family), HABIT(raw_fork), HABIT(exit_while_busy), HABIT(alarms),
    HABIT(lose_one), HABIT(starts), HABIT(carry_on), HABIT(outlive), HABIT(deep_plugin), HABIT(exit_in_handler), HABIT(moves),
    HABIT(busy_moves), HABIT(dead_stack), HABIT(long_overrun), HABIT(run_back), HABIT(wild_write),
    HABIT(busy_overruns), HABIT(busy_long_overrun), HABIT(sparse), HABIT(beside_slow_calls), HABIT(alarms_at_exit)};

int main(int argc, char **argv) {
  arguments = argv;
  for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
    if (!strcmp(habits[i].name, argv[1])) return habits[i].run(), 0;
  return 99;
}
