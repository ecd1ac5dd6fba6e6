/* A job is one run of the student's allocator. heapsim writes it to a file,
 * and the driver maps that file and fills in the results as it goes, so they
 * outlast any crash. job.go has the same types. Every field has 64 bits, so
 * that a 32-bit driver agrees on the layout. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MALLOC = 1, CALLOC, REALLOC, FREE = 5 }; /* as in package trace */
enum { RETURNS_NOTHING, RETURNS_BOOL, RETURNS_INT };
enum { IN_DRIVER, IN_ALLOCATOR, IN_CHECKER };
enum { CHECK, PLACE, TIME, TWICE, RECORD };
enum {
  UNFINISHED, FINISHED, NO_ROOM, NO_ROOM_FOR_CHANGES, INIT_FAILED, RETURNED_NULL, MISALIGNED, OUTSIDE,
  OVERLAP, CHANGED, LOST, NOT_ZERO, REJECTED, SIGNALLED, OVERFLOWED, EXITED, ASSERTED, HUNG
};
enum { MAX_STACKS = 16, MAX_FRAMES = 32, MAX_TEXT = 256 };

struct call {
  uint64_t op, block, size, count;
  uint64_t result, heap_size; /* filled in by the driver */
};

/* A byte of a payload that is not what the driver put there. */
struct damage {
  uint64_t block, offset, expected, found;
};

/* Calls count from 1, and call 0 is the allocator's start. */
struct job {
  uint64_t mode, call_count, block_count;
  uint64_t base, limit, align, has_segment, sbrk_takes_int, init_returns, checker_returns;
  uint64_t sweep_from, sweep_every; /* when to look at every live payload */
  uint64_t check_from, check_every; /* when to call the student's checker */
  uint64_t patience;                /* nanoseconds that one call may take */
  uint64_t watch, watch_value;      /* stop when the last call changes this byte from this value */
  uint64_t listen;                  /* whether to keep what the last call prints */
  uint64_t prefault;                /* bytes of the heap to page in before timing */

  uint64_t round, at, stage, verdict;
  uint64_t swept, checked; /* how many calls, the start included, are known to be good */
  struct damage damage;
  uint64_t code, address; /* of a signal; other verdicts have their own use for code */
  uint64_t heap_size, refused, refused_at; /* the last increment that mem_sbrk refused, and its call + 1 */
  uint64_t nanoseconds, longest; /* of all the calls when they are timed, and of the slowest */
  uint64_t stack_count, stacks[MAX_STACKS][MAX_FRAMES];
  char text[MAX_TEXT];

  struct call calls[];
};

struct block {
  unsigned char *start;
  size_t size;
};

/* A call that has lasted for more than one tick of the timer. */
enum { MAX_SEEN = 512 };
struct stuck {
  uint64_t place, since, spent, ticks;
  bool has_no_proof;
  struct seen {
    uint64_t registers, memory, spent;
  } seen[MAX_SEEN];
};

struct state {
  struct block *blocks;
  unsigned char *taken; /* a byte for each 8 of the heap: 1 under a live payload */
  unsigned char *copy;  /* of the heap as it was before this call */
  uint32_t *dirty;      /* the pages that this call has written to */
  size_t dirty_count, page_size;
  uint64_t checker_time;
  char *stack_top;
  struct stuck stuck;
  bool watching, stopping, checker_zero_is_good;
  unsigned char watched;
  uint32_t displaced; /* the instruction under a breakpoint */
};

/* The driver has no variables of its own. They would lie beside the student's,
 * where an index out of range could change them. */
static struct job *const job = (struct job *)0x80000000u;
static struct state *const state = (struct state *)0x7ff00000u;

#define HEAP ((unsigned char *)(uintptr_t)job->base)

/* The descriptors that heapsim opens for the driver. */
enum { JOB_FILE = 3, OUTPUT_FILE = 4 };

/* driver.c */
void *heapsim_map(uintptr_t address, size_t size);
uint64_t heapsim_cpu_time(void);
_Noreturn void heapsim_stop(int verdict);

/* payload.c */
void heapsim_fill(size_t block, size_t from);
bool heapsim_holds(size_t block, size_t size);
bool heapsim_holds_byte(size_t block, size_t offset);
bool heapsim_is_zero(size_t block);
bool heapsim_sweep(void);

/* signals.c */
void heapsim_catch_signals(void);
void heapsim_watch(void);

/* hang.c */
void heapsim_start_timer(void);

/* record.c */
void heapsim_start_recording(void);
bool heapsim_touch(uintptr_t address);
void heapsim_record(struct block filled);
