/* One declaration to a line, so that any can be left out. */
#ifndef HEAPSIM_MEMLIB_H
#define HEAPSIM_MEMLIB_H
#include <unistd.h>

void mem_init(void);
void mem_deinit(void);
void mem_reset_brk(void);
__UINT64_TYPE__ mem_read(const void *from, size_t size);
void mem_write(void *to, __UINT64_TYPE__ value, size_t size);

void *mem_sbrk(long increment);
void *mem_heap_lo(void);
void *mem_heap_hi(void);
size_t mem_heapsize(void);
size_t mem_pagesize(void);
void *mem_memcpy(void *to, const void *from, size_t size);
void *mem_memset(void *to, int value, size_t size);

void *mm_sbrk(long increment);
void *mm_heap_lo(void);
void *mm_heap_hi(void);
size_t mm_heapsize(void);
size_t mm_pagesize(void);
void *mm_memcpy(void *to, const void *from, size_t size);
void *mm_memset(void *to, int value, size_t size);
#endif
