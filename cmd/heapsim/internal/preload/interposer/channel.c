/* Sending to heapsim. A message that needs no answer goes into a ring, which
 * heapsim reads in batches. One that does goes into a mailbox, and heapsim
 * empties the ring before it answers. What is stored belongs to the kernel at
 * once, so no crash can lose it.
 *
 * One lock puts the threads' messages in order. A signal handler that finds
 * its own thread holding the lock cannot wait for it, and cannot touch what
 * the thread was writing. It uses a second mailbox, with signals blocked. */

#include "interposer.h"

#include <linux/futex.h>
#include <sched.h>
#include <time.h>

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_SEQ_CST)

struct channel *channel;
static uint32_t known_tail; /* a copy that spares a look at heapsim's cache line */
static uint32_t objects, stacks;

/* The lock holds its owner's number, or 0, or is on offer to the threads that are overdue. */
enum { OFFERED = INT32_MAX };
static uint32_t lock, threads;
static uint32_t wanted; /* an overdue thread sleeps on this until the lock is offered */
static __thread uint32_t self __attribute__((tls_model("initial-exec")));
extern char __libc_single_threaded WEAK;

static bool single_threaded(void) { return &__libc_single_threaded && __libc_single_threaded; }

/* No sleep is for ever: heapsim may have died, or a signal handler may have come
 * between a thread's change of a word and its wake-up call. */
static const struct timespec patience = {.tv_nsec = 100 * 1000 * 1000};

/* futex returns true if a wait timed out. */
static bool futex(uint32_t *word, int operation, uint32_t value, const struct timespec *limit) {
  int saved = errno;
  bool late = syscall(SYS_futex, word, operation, value, limit) < 0 && errno == ETIMEDOUT;
  errno = saved;
  return late;
}

static void relax(void) {
#if defined __x86_64__ || defined __i386__
  __builtin_ia32_pause();
#elif defined __aarch64__
  __asm__ volatile("isb");
#endif
}

static bool try_lock(uint32_t from) { return __atomic_compare_exchange_n(&lock, &from, self, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED); }

/* It asks the kernel, since a program's tests may replace clock_gettime with one that allocates. */
static uint32_t microseconds(void) {
  struct timespec now;
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000u + now.tv_nsec / 1000;
}

/* nap_for_lock returns how many microseconds it took to get the lock.
 *
 * Naps alone would starve a thread, since one that makes slow calls in a loop
 * holds the lock nearly all the time. So a thread that has waited for a whole
 * turn is overdue, and asks for the lock once the last to wait has had its turn. */
static uint32_t nap_for_lock(void) {
  enum { FIRST_NAP_NS = 1000, LONGEST_NAP_NS = 1000 * 1000, TURN_US = 250 };
  static uint32_t turn_start;
  uint32_t start = microseconds(), now, never_changed = 1, *word = &never_changed;
  for (struct timespec nap = {.tv_nsec = FIRST_NAP_NS};;) {
    futex(word, FUTEX_WAIT_PRIVATE, 1, &nap); /* unlike nanosleep, it is no point of cancellation */
    now = microseconds();
    bool overdue = now - start > TURN_US;
    if (try_lock(0) || (overdue && try_lock(OFFERED))) break;
    word = overdue && now - LOAD(turn_start) > TURN_US ? &wanted : &never_changed;
    STORE(*word, 1);
    if (nap.tv_nsec < LONGEST_NAP_NS) nap.tv_nsec *= 2;
  }
  STORE(turn_start, now);
  STORE(wanted, 0); /* whoever else wants it asks again after a nap */
  return now - start;
}

/* A hold is mostly so short that a wake-up call would cost many times as much.
 * So a thread that finds the lock taken spins or naps.
 *
 * Threads that take turns at every call pass the ring's cache lines from core to
 * core. If they do little but allocate, it is quicker to leave one to work alone.
 * Each nap shows whether that is so, by how fast the ring fills meanwhile. */
static __attribute__((noinline)) void wait_for_lock(void) {
  enum { SPINS = 100, WAITS_BETWEEN_NAPS = 32, BUSY_NS_PER_MESSAGE = 400 };
  static __thread unsigned waits_to_spin __attribute__((tls_model("initial-exec")));
  if (waits_to_spin > 0) {
    waits_to_spin--;
    for (int i = 0; i < SPINS; i++, relax())
      if (!LOAD(lock) && try_lock(0)) return;
  }
  uint32_t head = LOAD(channel->head);
  uint64_t waited_ns = nap_for_lock() * 1000ull;
  uint64_t messages = (LOAD(channel->head) - head) / sizeof(struct message);
  waits_to_spin = waited_ns > messages * BUSY_NS_PER_MESSAGE ? WAITS_BETWEEN_NAPS : 0;
}

static bool holding(void) { return self && __atomic_load_n(&lock, __ATOMIC_RELAXED) == self; }

void hold_channel(struct hold *hold) {
  if (!self) self = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
  if ((hold->nested = holding())) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &hold->signals);
  } else if (single_threaded()) {
    __atomic_store_n(&lock, self, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  } else if (!try_lock(0)) {
    wait_for_lock();
  }
}

/* If the thread that asked never comes, the next to be overdue takes the offer. */
static __attribute__((noinline)) void offer_lock(void) {
  STORE(wanted, 0);
  STORE(lock, OFFERED);
  futex(&wanted, FUTEX_WAKE_PRIVATE, 1, 0);
}

static void unlock(void) {
  if (__atomic_load_n(&wanted, __ATOMIC_RELAXED)) offer_lock();
  else __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
}

void release_channel(struct hold *hold) {
  if (hold->nested) sigprocmask(SIG_SETMASK, &hold->signals, 0);
  else unlock();
}

/* abandon_hold is for a signal handler that will never return to the call that it interrupted. */
void abandon_hold(void) {
  static volatile uint64_t undelivered; /* which keeps that call's block from seeming lost */
  if (!holding()) return;
  if (await(&channel->mailbox[0])) undelivered = channel->mailbox[0].message.result;
  (void)undelivered;
  unlock();
}

/* reset_channel starts a process, which has one thread, on a new channel. */
void reset_channel(struct channel *fresh) {
  channel = fresh;
  lock = wanted = known_tail = objects = stacks = 0;
}

static void wake_heapsim(bool in_any_case) {
  if (!in_any_case && !LOAD(channel->heapsim_sleeps)) return;
  STORE(channel->heapsim_sleeps, 0);
  futex(&channel->heapsim_sleeps, FUTEX_WAKE, 1, 0);
}

static bool answered(struct mailbox *box) { return LOAD(box->answered) == box->asked; }

/* await waits for the answer in a mailbox, and returns false if none will come. */
bool await(struct mailbox *box) {
  enum { SPINS = 4000 };
  wake_heapsim(box != channel->mailbox);
  if (box->sender_cpu != LOAD(channel->heapsim_cpu)) /* or spinning would only keep heapsim from running */
    for (int i = 0; i < SPINS && !answered(box); i++) relax();

  while (!answered(box)) {
    STORE(box->sender_sleeps, 1);
    if (answered(box)) break;
    if (LOAD(channel->closed) || *mode == ALONE) return false;
    /* Frequent signals must not put off the question whether heapsim lives. */
    static unsigned wakings;
    bool late = futex(&box->sender_sleeps, FUTEX_WAIT, 1, &patience);
    if (answered(box) || !(late || ++wakings % 16 == 0)) continue;
    if (!heapsim_lives()) return false;
    wake_heapsim(true);
  }
  return *mode != ALONE;
}

bool ask(struct hold *hold, struct message *message, const void *tail, size_t bytes) {
  if (*mode == ALONE) return false;
  struct mailbox *box = &channel->mailbox[hold->nested];
  bool open = answered(box) || await(box); /* an abandoned hold may have left a question */
  if (open) {
    message->tail_bytes = bytes < MAX_TAIL ? bytes : MAX_TAIL;
    if (bytes) memcpy(box->tail, tail, message->tail_bytes);
    uint32_t cpu = sched_getcpu(), head = channel->head;
    box->message = *message;
    box->head = head;
    box->sender_cpu = cpu;
    STORE(box->asked, box->asked + 1);
    open = await(box);
  }
  if (open) {
    message->result = box->message.result;
  } else if (LOAD(channel->stopped)) {
    flush_output();
    raise(SIGKILL);
  } else {
    go_alone();
  }
  return open;
}

bool hold_and_ask(struct message *message, const void *tail, size_t bytes) {
  if (!connected()) return false;
  struct hold hold;
  hold_channel(&hold);
  bool open = ask(&hold, message, tail, bytes);
  release_channel(&hold);
  return open;
}

void post(struct hold *hold, struct message *message, const void *tail, size_t bytes) {
  if (hold->nested || bytes > MAX_TAIL) {
    ask(hold, message, tail, bytes);
    return;
  }
  uint32_t head = channel->head, next = head + sizeof *message + (bytes + 7) / 8 * 8;
  enum { ROOM = RING_BYTES - sizeof *message - MAX_TAIL };
  if (next - known_tail > ROOM && next - (known_tail = LOAD(channel->tail)) > ROOM) {
    if (!ask(hold, &(struct message){.kind = FLUSH}, 0, 0)) return;
    channel->tail = known_tail = head; /* with an arena heapsim does not move it, and head would come round to it */
  }
  char *at = channel->ring + head % RING_BYTES;
  __builtin_prefetch(at + 512, 1);
  /* Field by field, as they were stored. A wider load would wait for every earlier store. */
  volatile struct message *to = (struct message *)at, *from = message;
  to->kind = from->kind, to->family = from->family, to->tail_bytes = bytes, to->stack = from->stack;
  to->argument = from->argument, to->size = from->size, to->result = from->result;
  if (bytes) memcpy(at + sizeof *message, tail, bytes);
  __atomic_store_n(&channel->head, next, __ATOMIC_RELEASE);

  /* A recording is read while the program runs on. The simulated heap is only
   * touched while the program waits, so that every run finds the same. */
  enum { BATCH = RING_BYTES / 8 };
  if (head / BATCH != next / BATCH && *mode == RECORDING) {
    STORE(channel->nudges, channel->nudges + 1);
    wake_heapsim(false);
  }
}

/* What the unwinder needs. */

static uint32_t define(enum kind kind, uint32_t *count, const void *tail, size_t bytes) {
  struct hold hold;
  hold_channel(&hold);
  uint32_t number = __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
  struct message message = {.kind = kind, .argument = number};
  if (kind == OBJECT) ask(&hold, &message, tail, bytes); /* heapsim must open the file before the program replaces it */
  else post(&hold, &message, tail, bytes);
  release_channel(&hold);
  return number;
}

uint32_t send_object(const char *path) { return define(OBJECT, &objects, path, strlen(path)); }

uint32_t send_stack(const uint64_t *frames, int depth) { return define(STACK, &stacks, frames, depth * sizeof *frames); }

bool ask_if_own(uint64_t frame) {
  struct message question = {.kind = IS_OWN, .argument = frame};
  return !hold_and_ask(&question, 0, 0) || question.result;
}
