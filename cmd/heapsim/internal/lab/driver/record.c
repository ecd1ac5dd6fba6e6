/* For a page, the driver lists the words that each call changed. The heap is
 * read-only between calls, so the first write to a page faults, and only such
 * pages are compared with the copy. */

#include "job.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Four bytes, the size of the smallest tag. */
struct change {
  uint32_t call, by_allocator, offset, value;
};

void heapsim_start_recording(void) {
  state->copy = heapsim_map(0, job->limit + state->page_size);
  state->dirty = heapsim_map(0, (job->limit / state->page_size + 1) * sizeof *state->dirty);
  mprotect(HEAP, job->limit, PROT_READ);
}

bool heapsim_touch(uintptr_t address) {
  uint64_t offset = address - job->base;
  if (offset >= job->limit) return false;
  offset &= -(uint64_t)state->page_size;
  state->dirty[state->dirty_count++] = offset;
  return mprotect(HEAP + offset, state->page_size, PROT_READ | PROT_WRITE) == 0;
}

/* The pages stay writable from the allocator's turn to the driver's, which
 * mostly fills the same ones. */
void heapsim_record(bool by_allocator) {
  enum { BATCH = 1024 };
  struct change batch[BATCH];
  size_t count = 0;
  for (size_t i = 0; i < state->dirty_count; i++) {
    uint32_t page = state->dirty[i], *now = (uint32_t *)(HEAP + page), *before = (uint32_t *)(state->copy + page);
    for (size_t at = 0; at < state->page_size / 4; at++) {
      if (now[at] == before[at]) continue;
      batch[count++] = (struct change){job->at, by_allocator, page + 4 * at, before[at] = now[at]};
      if (count == BATCH && write(OUTPUT_FILE, batch, sizeof batch) != sizeof batch) heapsim_stop(NO_ROOM);
      count %= BATCH;
    }
    if (!by_allocator) mprotect(now, state->page_size, PROT_READ);
  }
  if (count && write(OUTPUT_FILE, batch, count * sizeof *batch) != (ssize_t)(count * sizeof *batch)) heapsim_stop(NO_ROOM);
  if (!by_allocator) state->dirty_count = 0;
}
