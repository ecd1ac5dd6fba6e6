/* What a process and heapsim say to each other. protocol.go has the same. */

#include <stdint.h>

enum kind {
  /*               argument   size        result      tail            */
  MALLOC = 1,   /* -          size        pointer                     */
  CALLOC,       /* count      size        pointer                     */
  REALLOC,      /* pointer    size        pointer                     */
  MEMALIGN,     /* alignment  size        pointer                     */
  FREE,         /* pointer                                            */
  FILLED_FREE,  /* pointer    bytes that the library has filled       */
  FROM_STOCK,   /* its kind   size        pointer that it has taken   */
  MOVED,        /* pointer    both sizes  pointer that it has taken   */
  USABLE_SIZE,  /* pointer    -           bytes                       */
  TRIM,         /* -          padding     success                     */
  MALLOPT,      /* parameter  value       success                     */
  CRASH,        /* signal     bad address stack pointer               */
  EXIT,         /* thread     stack       -           registers       */
  FLUSH,        /* nothing: the answer says that the ring is empty    */
  OBJECT,       /* number     -           -           path            */
  STACK,        /* number     -           -           frames          */
  IS_OWN,       /* frame      -           yes or no                   */
  FORK,         /* number of the child's channel                      */
  EXEC,         /* process    -           -           program         */
  EXEC_FAILED,  /* process                                            */
  SPAWNED,      /* process    -           -           program         */
  KEPT,         /* pointer that the C library's cleanup frees         */
  CLEANED       /* process that ran the cleanup                       */
};

/* Which of C++'s partners a call belongs to, as in package trace. */
enum family { FAMILY_MALLOC, FAMILY_NEW, FAMILY_NEW_ARRAY };

struct message {
  uint8_t kind, family;
  uint16_t tail_bytes; /* that follow the message */
  uint32_t stack;
  uint64_t argument, size, result;
};

enum { RING_BYTES = 1 << 19, MAX_TAIL = 4096 };

/* A shelf holds chunks for the sizes that round up to one multiple of STOCK_STEP. See quick.c. */
enum { FREED_BYTE = 0xDD, GUARD_BYTE = 0xFD, QUICK_FREE_BYTES = 16 << 10, STOCK_BYTES = 2048, STOCK_STEP = 8, SHELF_DEPTH = 255 };
struct shelf {
  uint64_t left, addresses[SHELF_DEPTH]; /* in the arena */
};

/* A mailbox holds a message whose sender waits. Question and answer share one
 * cache line, since moving a line between cores is most of what a call costs. */
struct mailbox {
  uint32_t asked, answered; /* how many so far */
  uint32_t sender_sleeps;
  uint32_t head;            /* the ring up to here comes first */
  uint32_t sender_cpu, unused[3];
  struct message message;
  char tail[MAX_TAIL];
};

/* A channel is the memory that one process shares with heapsim. */
struct channel {
  /* What heapsim writes. */
  uint32_t number, heapsim_pid, closed;
  uint8_t stopped;     /* it was closed because the program is to end now */
  uint8_t quick_frees; /* small blocks go into quarantine, so a free needs no answer */
  uint8_t watched;     /* the program's output is shown among its calls */
  _Alignas(8) uint64_t arena_size;
  uint32_t heapsim_sleeps, heapsim_cpu, guard, unused;
  /* What the process writes, once or seldom. */
  uint64_t base, size_table;
  uint32_t pid, nudges;

  _Alignas(64) uint32_t tail;          /* bytes read from the ring so far */
  _Alignas(64) uint32_t head;          /* bytes written to it */
  _Alignas(8) struct message attempt;     /* a realloc that the program's own allocator is busy with */
  _Alignas(64) struct mailbox mailbox[2]; /* the second is for nested holds */
  struct shelf shelves[STOCK_BYTES / STOCK_STEP + 1];
  char ring[RING_BYTES + sizeof(struct message) + MAX_TAIL]; /* a message never wraps, but may overhang */
};

/* A process says this to heapsim's socket, and gets its descriptors. */
enum { SECRET_BYTES = 26 };
struct hello {
  uint32_t parent; /* the number of the channel of a process that is about to fork, or 0 */
  char secret[SECRET_BYTES];
};
