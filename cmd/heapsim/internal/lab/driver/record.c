/* For a page, the driver lists the words that each call changed. The heap is
 * read-only between calls, so the first write to a page faults, and only such
 * pages are compared with the copy. */

#include "job.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Four bytes, the size of the smallest tag. */
struct change {
  uint32_t call, offset, value;
};

void heapsim_start_recording(void) {
  state->copy = heapsim_map(0, job->limit + state->page_size);
  state->dirty = heapsim_map(0, (job->limit / state->page_size + 1) * sizeof *state->dirty);
  enum { MOST = 1 << 24 };
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST, MOST});
  mprotect(HEAP, job->limit, PROT_READ);
}

bool heapsim_touch(uintptr_t address) {
  uint64_t offset = address - job->base;
  if (offset >= job->limit) return false;
  offset &= -(uint64_t)state->page_size;
  state->dirty[state->dirty_count++] = offset;
  return mprotect(HEAP + offset, state->page_size, PROT_READ | PROT_WRITE) == 0;
}

static void send(const struct change *batch, size_t count) {
  ssize_t size = count * sizeof *batch;
  if (size && write(OUTPUT_FILE, batch, size) != size) {
    job->verdict = NO_ROOM_FOR_CHANGES;
    _exit(0);
  }
}

/* A payload that has just been checked and filled is left out, since heapsim
 * knows what it holds. */
void heapsim_record(struct block filled) {
  enum { BATCH = 1024 };
  struct change batch[BATCH];
  size_t count = 0;
  for (; state->dirty_count; state->dirty_count--) {
    uint32_t page = state->dirty[state->dirty_count - 1], *now = (uint32_t *)(HEAP + page), *before = (uint32_t *)(state->copy + page);
    for (size_t at = 0; at < state->page_size / 4; at++) {
      bool is_filled = (uintptr_t)&now[at] - (uintptr_t)filled.start < filled.size / 4 * 4;
      if (now[at] != before[at] && !is_filled) batch[count++] = (struct change){job->at, page + 4 * at, now[at]};
      before[at] = now[at];
      if (count == BATCH) send(batch, count), count = 0;
    }
    mprotect(now, state->page_size, PROT_READ);
  }
  send(batch, count);
}
