/* What the handouts give an allocator to call. All are weak, since a student
 * may have used one of the names for a function of their own. */

#include "job.h"

#include <errno.h>
#include <string.h>

#define WEAK __attribute__((weak))

WEAK void *mem_sbrk(intptr_t increment) {
  if (job->sbrk_takes_int) increment = (int)increment;
  if (increment < 0 || (uint64_t)increment > job->limit - job->heap_size) {
    job->refused = increment;
    job->refused_at = job->at + 1;
    errno = ENOMEM;
    return (void *)-1;
  }
  job->heap_size += increment;
  return HEAP + job->heap_size - increment;
}

WEAK void mem_init(void) { job->heap_size = 0; }
WEAK void mem_reset_brk(void) { job->heap_size = 0; }
WEAK void mem_deinit(void) {}
WEAK void *mem_heap_lo(void) { return HEAP; }
WEAK void *mem_heap_hi(void) { return HEAP + job->heap_size - 1; }
WEAK size_t mem_heapsize(void) { return job->heap_size; }
WEAK size_t mem_pagesize(void) { return 4096; }
WEAK void *mem_memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }
WEAK void *mem_memset(void *to, int value, size_t size) { return memset(to, value, size); }
WEAK void mem_write(void *to, uint64_t value, size_t size) { memcpy(to, &value, size < 8 ? size : 8); }
WEAK void hprobe(void *start, int offset, size_t size) {}

WEAK uint64_t mem_read(const void *from, size_t size) {
  uint64_t value = 0;
  memcpy(&value, from, size < 8 ? size : 8);
  return value;
}

/* Penn State's names for the same. */
#define ALSO(name) WEAK __typeof__(mem_##name) mm_##name __attribute__((alias("mem_" #name)))
ALSO(sbrk);
ALSO(heap_lo);
ALSO(heap_hi);
ALSO(heapsize);
ALSO(pagesize);
ALSO(memcpy);
ALSO(memset);

/* CS107's. */
WEAK void *heap_segment_start(void) { return HEAP; }
WEAK size_t heap_segment_size(void) { return job->limit; }
