/* The library that `heapsim record` preloads. It logs each call to the
 * allocator, passes it on, and checks nothing.
 *
 * It runs inside malloc, in any thread and perhaps in a signal handler. So it
 * never allocates and takes no lock of its own. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum kind {
  /*              a          b             c           tail         */
  MALLOC = 1, /*  -          size          result      stack        */
  CALLOC,     /*  count      size          result      stack        */
  REALLOC,    /*  pointer    size          result      stack        */
  MEMALIGN,   /*  alignment  size          result      stack        */
  FREE,       /*  pointer    -             -           stack        */
  RETURN,     /*  offset of an OVERTAKEN call                       */
  START,      /*  pid        parent image  forked at   command line */
  MAPPING,    /*  start      end           load base   path         */
  EXITING,    /*  the C library's cleanup begins: see exit.c        */
  CLEANUP     /*  pointer    -             -           stack        */
};

enum state { CALLED, RETURNED, OVERTAKEN };

struct record {
  uint16_t words; /* length, in units of 8 bytes */
  uint8_t kind, state;
  uint32_t image;
  uint64_t a, b, c;
  char tail[];
};

/* log.c */
void open_log(void);
void watch_forks(void);
void keep_image(void);
bool owns_image(void);
bool logging(void);
struct record *append(enum kind, uint64_t a, uint64_t b, uint64_t c, const void *tail, size_t bytes);
void returned(struct record *, void *result);

/* stack.c */
enum { MAX_FRAMES = 16 };
int capture(uint64_t *stack, uintptr_t pc, uintptr_t sp);
void forget_frames(void);

/* mappings.c */
void log_mapping(uintptr_t pc);
void forget_mappings(void);

/* exit.c */
extern bool cleaning_up;
void log_cleanup(void *unused);

/* The usual wrappers are points at which a thread can be cancelled. */
static inline int open_file(const char *path, int mode) { return syscall(SYS_openat, AT_FDCWD, path, mode | O_CLOEXEC); }
static inline long read_file(int fd, void *into, size_t bytes) { return syscall(SYS_read, fd, into, bytes); }
static inline void close_file(int fd) { syscall(SYS_close, fd); }
