/* The log is one file that every recorded process maps and appends to. What is
 * stored there belongs to the kernel at once, so no crash can lose it, and no
 * descriptor stays open for the program to close. log.go reads it, and must
 * agree with the layout here. */

#include "interposer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static struct header {
  uint64_t cursor;  /* offset of the next record */
  uint64_t images;  /* how many have been numbered */
  uint64_t stopped; /* set when the log is full, or heapsim has begun to read it */
} *header;

static uint64_t mapped;  /* how much of the file this process can reach */
static uint32_t image;   /* numbers this process and program */
static pid_t owner;      /* the process that it was given to */
static uint64_t reached; /* the end of its latest record; a child's copy dates the fork */

/* *announced lies in a page that fork clears, however fork is called. */
static volatile char *announced;

static void forget_image(void) { *announced = 0; }

void keep_image(void) { *announced = 1; }

/* A child of vfork shares our memory, and so logs as its parent. */
bool owns_image(void) { return owner == getpid(); }

void open_log(void) {
  const char *path = getenv("HEAPSIM_LOG");
  int fd = path ? open_file(path, O_RDWR) : -1;
  if (fd < 0) return;

  /* Leave most of a small address space to the program. */
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  mapped = lseek(fd, 0, SEEK_END);
  if (mapped > limit.rlim_cur / 8) mapped = limit.rlim_cur / 8;
  if (mapped > SIZE_MAX / 8) mapped = SIZE_MAX / 8;
  void *file = mmap(0, mapped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
  close_file(fd);
  void *page = mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (file == MAP_FAILED || page == MAP_FAILED) return;

  madvise(file, mapped, MADV_DONTDUMP);
#ifdef MADV_WIPEONFORK
  madvise(page, 1, MADV_WIPEONFORK);
#endif
  announced = page;
  header = file;
}

/* For kernels that cannot wipe a page. */
void watch_forks(void) {
  if (header) pthread_atfork(0, 0, forget_image);
}

static __attribute__((noinline)) void announce(void) {
  uint32_t parent = image;
  uint64_t forked_at = reached;
  keep_image();
  owner = getpid();
  image = __atomic_add_fetch(&header->images, 1, __ATOMIC_RELAXED);

  char command[256];
  int fd = open_file("/proc/self/cmdline", O_RDONLY);
  long length = read_file(fd, command, sizeof command);
  close_file(fd);
  append(START, owner, parent, forked_at, command, length > 0 ? length : 0);
}

bool logging(void) {
  if (!header || __atomic_load_n(&header->stopped, __ATOMIC_RELAXED)) return false;
  if (!*announced) announce();
  return true;
}

struct record *append(enum kind kind, uint64_t a, uint64_t b, uint64_t c, const void *tail, size_t bytes) {
  uint16_t words = (sizeof(struct record) + bytes + 7) / 8;
  uint64_t at = __atomic_fetch_add(&header->cursor, words * 8, __ATOMIC_SEQ_CST);
  if (at + words * 8 > mapped) {
    __atomic_store_n(&header->stopped, 1, __ATOMIC_RELAXED);
    return 0;
  }
  uint64_t seen = __atomic_load_n(&reached, __ATOMIC_RELAXED);
  while (seen <= at && !__atomic_compare_exchange_n(&reached, &seen, at + words * 8, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;

  /* The length goes first and the kind last. A process that is killed in
   * between leaves zeros or a record of no kind, and either can be skipped. */
  struct record *record = (struct record *)((char *)header + at);
  __atomic_store_n(&record->words, words, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  record->image = image;
  record->a = a;
  record->b = b;
  record->c = c;
  if (bytes) memcpy(record->tail, tail, bytes);
  __atomic_store_n(&record->kind, kind, __ATOMIC_RELEASE);
  return record;
}

/* A call is logged before it is made, in case it is the program's last. But
 * its result may be an address that another thread has freed since then, and
 * must not appear before that free. So if anything has been logged meanwhile,
 * a second record marks the moment of the return. */
void returned(struct record *call, void *result) {
  uint64_t at = (char *)call - (char *)header;
  bool overtaken = __atomic_load_n(&header->cursor, __ATOMIC_SEQ_CST) != at + call->words * 8;
  call->c = (uintptr_t)result;
  __atomic_store_n(&call->state, overtaken ? OVERTAKEN : RETURNED, __ATOMIC_RELEASE);
  if (overtaken) append(RETURN, at, 0, 0, 0, 0);
}
