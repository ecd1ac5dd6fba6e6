/* The driver makes a job's calls on the student's allocator, and stops at the
 * first that goes wrong. Each run is a new process, so the allocator's globals
 * always start as the source has them. */

#include "job.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* An allocator defines some of these, and the others are null. */
#define OPTIONAL __attribute__((weak))
OPTIONAL int mm_init(void), myinit(void *, size_t), mm_checkheap(int), validate_heap(void);
OPTIONAL void *mm_malloc(size_t), *mm_calloc(size_t, size_t), *mm_realloc(void *, size_t), mm_free(void *);
OPTIONAL void *mymalloc(size_t), *myrealloc(void *, size_t), myfree(void *);

void *heapsim_map(uintptr_t address, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
  void *memory = mmap((void *)address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) {
    job->verdict = NO_ROOM;
    _exit(0);
  }
  return memory;
}

uint64_t heapsim_cpu_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

/* A changed payload may be the cause of what stopped the run, so look for one. */
void heapsim_stop(int verdict) {
  if (state->stopping) _exit(0);
  state->stopping = true;
  job->verdict = verdict;
  if (verdict != HUNG && state->stuck.spent > job->longest) job->longest = state->stuck.spent;
  if (job->mode == RECORD) heapsim_record((struct block){0});
  if ((job->mode == CHECK || job->mode == RECORD) && !job->damage.block) heapsim_sweep();
  _exit(0);
}

static void start_allocator(void) {
  job->at = job->heap_size = 0;
  job->stage = IN_ALLOCATOR;
  int result = job->has_segment ? myinit(HEAP, job->limit) : mm_init();
  job->stage = IN_DRIVER;
  /* Only the low byte of a bool is defined. */
  if (job->init_returns == RETURNS_BOOL && !(result & 0xff)) heapsim_stop(INIT_FAILED);
  if (job->init_returns == RETURNS_INT && result < 0) heapsim_stop(INIT_FAILED);
}

static inline void *call_allocator(const struct call *call, void *old) {
  switch (call->op) {
  case MALLOC: return (job->has_segment ? mymalloc : mm_malloc)(call->size);
  case CALLOC: return mm_calloc(call->count, call->size / call->count);
  case REALLOC: return (job->has_segment ? myrealloc : mm_realloc)(old, call->size);
  case FREE: (job->has_segment ? myfree : mm_free)(old);
  }
  return NULL;
}

/* A block of no bytes may be NULL, and the trace still frees it. */
static inline bool is_made(const struct call *call) {
  return call->op != FREE || !call->block || state->blocks[call->block].start;
}

static unsigned char *first_mark(struct block b) { return state->taken + (b.start - HEAP) / 8; }
static size_t mark_count(struct block b) { return (b.size + 7) / 8; }

static void check_place(struct block b) {
  uint64_t room = job->has_segment ? job->limit : job->heap_size, offset = (uintptr_t)b.start - job->base;
  if (!b.start) heapsim_stop(RETURNED_NULL);
  if (offset > room) heapsim_stop(OUTSIDE);
  if ((uintptr_t)b.start & (job->align - 1)) heapsim_stop(MISALIGNED);
  if (b.size > room - offset) heapsim_stop(OUTSIDE);
  if (memchr(first_mark(b), 1, mark_count(b))) heapsim_stop(OVERLAP);
  memset(first_mark(b), 1, mark_count(b));
  if (offset + b.size > job->heap_size) job->heap_size = offset + b.size; /* in a segment */
}

/* make_call takes the old block out of the table first: during the call its
 * bytes are the allocator's to change. */
static void make_call(struct call *call) {
  bool has_payloads = job->mode != PLACE;
  struct block *block = &state->blocks[call->block], old = *block;
  size_t kept = old.size < call->size ? old.size : call->size;
  if (has_payloads && !heapsim_holds(call->block, old.size)) heapsim_stop(CHANGED);
  if (old.size) memset(first_mark(old), 0, mark_count(old));
  *block = (struct block){0};

  job->stage = IN_ALLOCATOR;
  struct block made = {call_allocator(call, old.start), call->size};
  job->stage = IN_DRIVER;
  call->result = (uintptr_t)made.start;
  if (made.size) check_place(made);
  if (made.size || !old.start) *block = made;
  if (!has_payloads) return;
  if (!heapsim_holds(call->block, kept)) {
    job->code = heapsim_holds_byte(call->block, kept - 1); /* so there was a copy */
    heapsim_stop(LOST);
  }
  if (call->op == CALLOC && !heapsim_is_zero(call->block)) heapsim_stop(NOT_ZERO);
  heapsim_fill(call->block, kept);
}

static bool is_due(uint64_t from, uint64_t every) {
  return every && job->at >= from && (job->at == job->call_count || (job->at - from) % every == 0);
}

/* Checkers that return an int disagree on whether 0 is good, so the answer for
 * a fresh heap is taken to be the good one. */
static void call_checker(void) {
  enum { BUDGET = 300000000 }; /* a checker may take quadratic time */
  if (state->checker_time > BUDGET && job->at != job->call_count) return;
  uint64_t start = heapsim_cpu_time();
  job->stage = IN_CHECKER;
  int result = job->has_segment ? validate_heap() : mm_checkheap(0);
  if (job->at == 0) state->checker_zero_is_good = result == 0;
  if (job->checker_returns == RETURNS_BOOL && !(result & 0xff)) heapsim_stop(REJECTED);
  if (job->checker_returns == RETURNS_INT && state->checker_zero_is_good != (result == 0)) heapsim_stop(REJECTED);
  job->stage = IN_DRIVER;
  job->checked = job->at + 1;
  if (job->at) state->checker_time += heapsim_cpu_time() - start;
}

static void before_call(void) {
  if (job->at != job->call_count) return;
  if (job->watch) heapsim_watch();
  if (job->listen) {
    enum { MOST = 4096 };
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST, MOST});
    dup2(OUTPUT_FILE, STDOUT_FILENO);
    dup2(OUTPUT_FILE, STDERR_FILENO);
  }
}

static void after_call(void) {
  if (job->mode == RECORD) heapsim_record(state->blocks[job->calls[job->at].block]);
  if (is_due(job->sweep_from, job->sweep_every)) {
    if (!heapsim_sweep()) heapsim_stop(CHANGED);
    job->swept = job->at + 1;
  }
  if (is_due(job->at ? job->check_from : 0, job->check_every)) call_checker();
}

static void check_calls(void) {
  job->at = 0;
  before_call();
  start_allocator();
  job->calls[0].heap_size = job->heap_size;
  after_call();
  while (job->at < job->call_count) {
    struct call *call = &job->calls[++job->at];
    before_call();
    if (is_made(call)) make_call(call);
    call->heap_size = job->heap_size;
    after_call();
  }
}

/* time_calls keeps the best of a few rounds. Each starts with the globals as
 * they first were, and with a heap that the system has already paged in. */
static void time_calls(void) {
  enum { ENOUGH = 20000000, ROUNDS = 50 };
  extern char __data_start[], _end[];
  size_t globals_size = _end - __data_start;
  void *globals = memcpy(heapsim_map(0, globals_size), __data_start, globals_size);
  uint64_t first = heapsim_cpu_time();
  job->nanoseconds = UINT64_MAX;
  for (int round = 0; round < ROUNDS && heapsim_cpu_time() - first < ENOUGH; round++) {
    memcpy(__data_start, globals, globals_size);
    memset(HEAP, 0, job->prefault);
    memset(state->blocks, 0, (job->block_count + 1) * sizeof(struct block));
    uint64_t start = heapsim_cpu_time();
    start_allocator();
    job->stage = IN_ALLOCATOR;
    while (job->at < job->call_count) {
      const struct call *call = &job->calls[++job->at];
      struct block *block = &state->blocks[call->block];
      if (!is_made(call)) continue;
      void *result = call_allocator(call, block->start);
      block->start = call->size || !block->start ? result : NULL;
    }
    job->stage = IN_DRIVER;
    uint64_t spent = heapsim_cpu_time() - start;
    if (spent < job->nanoseconds) job->nanoseconds = spent;
  }
}

int main(void) {
  if (mmap(job, lseek(JOB_FILE, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, JOB_FILE, 0) != job) return 1;
  /* A course's heap has memory on both sides, so a look just past an end is no crash. */
  enum { MARGIN = 1 << 16 };
  heapsim_map(job->base - MARGIN, job->limit + 2 * MARGIN);
  heapsim_map((uintptr_t)state, sizeof *state);
  state->blocks = heapsim_map(0, (job->block_count + 1) * sizeof(struct block));
  state->taken = heapsim_map(0, job->limit / 8 + 1);
  state->page_size = getpagesize();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  state->stack_top = __builtin_frame_address(0);
  heapsim_catch_signals();
  heapsim_start_timer();
  if (job->mode == RECORD) heapsim_start_recording();

  if (job->mode == TIME) time_calls();
  else check_calls();
  if (job->mode == TWICE) { /* as a course's driver does, with the globals left as they are */
    memset(state->blocks, 0, (job->block_count + 1) * sizeof(struct block));
    memset(state->taken, 0, job->heap_size / 8 + 1);
    if (job->has_segment) heapsim_map(job->base, job->limit); /* CS107's harness maps a new one */
    job->round++;
    check_calls();
  }
  job->verdict = FINISHED;
  _exit(0);
}
