/* The library that heapsim preloads into a program. It tells heapsim of each
 * call to the allocator, and judges none itself.
 *
 * It runs inside malloc, in any thread and perhaps in a signal handler. So it
 * never allocates, and it keeps no descriptor open for the program to close. */

#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol.h"
#include "stack.h"

#define EXPORT __attribute__((visibility("default")))
#define WEAK __attribute__((weak))

/* start.c */

enum mode {
  FORKED,    /* a child that has yet to notice; zero, since fork clears the page */
  UNSTARTED, /* other libraries may allocate before our constructor runs */
  STARTING,
  ALONE,     /* calls go to the program's own allocator, and nobody is told */
  RECORDING, /* calls go to the program's own allocator, and heapsim is told */
  LIVE,      /* heapsim serves the calls from the simulated heap */
  CLEANING   /* the copy that runs the C library's cleanup: see exit.c */
};

extern volatile enum mode *mode;
extern bool constructed; /* the program's own code may have begun to run */
enum mode settle_mode(void);

static inline enum mode current_mode(void) { return *mode >= ALONE ? *mode : settle_mode(); }
static inline bool connected(void) { return current_mode() > ALONE; }

/* The allocator that the program would have without us. */
extern struct allocator {
  void *(*malloc)(size_t);
  void *(*calloc)(size_t, size_t);
  void *(*realloc)(void *, size_t);
  void (*free)(void *);
  void *(*memalign)(size_t, size_t);
  size_t (*malloc_usable_size)(void *);
  int (*malloc_trim)(size_t);
  int (*mallopt)(int, int);
  bool is_glibc;
} real;

bool in_same_object(void *, void *);

/* NEXT is the function that one of ours stands in front of. */
void *find_next(void **cache, const char *name);
#define NEXT(name)                                \
  ({                                              \
    static void *cache;                           \
    (__typeof__(&name))find_next(&cache, #name);  \
  })

/* link.c */

/* A link is the memory that heapsim gives one process. */
struct link {
  struct channel *channel;
  char *arena;        /* shared with heapsim; null when recording */
  char *private_view; /* the same bytes, but writes to them stay in this process */
};

extern char link_variable[]; /* the entry of the environment that leads to heapsim */
bool open_link(struct link *, uint32_t parent);
void close_link(struct link *);
void use_link(struct link);
bool heapsim_lives(void);
void go_alone(void);

/* channel.c */

extern struct channel *channel;

/* A thread holds the channel while it sends. */
struct hold {
  bool nested;      /* a signal handler has interrupted this thread's own hold */
  sigset_t signals; /* the mask to put back, if so */
};

void hold_channel(struct hold *);
void release_channel(struct hold *);
void abandon_hold(void);
void reset_channel(struct channel *);
bool await(struct mailbox *);

/* post sends a message and goes on. ask waits until heapsim has dealt with it
 * and stored a result; it returns false if the process is alone now. */
void post(struct hold *, struct message *, const void *tail, size_t bytes);
bool ask(struct hold *, struct message *, const void *tail, size_t bytes);
bool hold_and_ask(struct message *, const void *tail, size_t bytes);

/* arena.c */

extern struct arena {
  char *base, *private_view;
  size_t size;
} arena;

static inline bool in_arena(const void *pointer) { return (uintptr_t)pointer - (uintptr_t)arena.base < arena.size; }

bool open_arena(struct link *);
void fence_arena(void);
void make_arena_private(void);
void note_block(void *, size_t size);
bool find_block(void *, size_t *size);
void forget_block(void *);

/* quick.c */

bool free_quickly(struct hold *, struct message *, void *block, size_t size);
void *allocate_quickly(struct hold *, const struct message *, size_t size);

/* reuse.c */

void *note_freed(void *block);
bool keep_if_recent(void *block, size_t size);

/* calls.c */

void *allocate(enum kind, enum family, size_t argument, size_t size, void *caller);
void release(enum family, void *, void *caller);
#define CALLER __builtin_return_address(0)

/* The files that each watch one thing that a program may do. */

extern pid_t owner; /* a child of vfork shares our memory, but has another ID */
void watch_forks(void);
void notice_fork(void);
long (*find_syscall(void))(long, ...); /* the C library's, which does not watch for forks */
void watch_exits(void);
void announce_exit(void *unused);
extern bool exit_after_fork;
void watch_crashes(void);
void flush_output(void);
void watch_execs(void);
void watch_loader(void);
void watch_operators(void);
void redirect_operators(void);
void redirect_symbol(void *in_library, const char *name);

/* glibc's lock on its list of streams. */
void _IO_list_lock(void) WEAK, _IO_list_unlock(void) WEAK, _IO_list_resetlock(void) WEAK;

/* The usual wrapper is a point at which a thread can be cancelled. */
static inline void close_descriptor(int fd) { syscall(SYS_close, fd); }

static inline void *map_zeros(void *at, size_t bytes) {
  return mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
}
