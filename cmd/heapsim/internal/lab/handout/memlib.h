#ifndef HEAPSIM_MEMLIB_H
#define HEAPSIM_MEMLIB_H
#include <stdint.h>
#include <unistd.h>

void mem_init(void), mem_deinit(void), mem_reset_brk(void);
void *mem_sbrk(intptr_t increment), *mem_heap_lo(void), *mem_heap_hi(void);
size_t mem_heapsize(void), mem_pagesize(void);
void *mem_memcpy(void *to, const void *from, size_t size), *mem_memset(void *to, int value, size_t size);
uint64_t mem_read(const void *from, size_t size);
void mem_write(void *to, uint64_t value, size_t size);

void *mm_sbrk(intptr_t increment), *mm_heap_lo(void), *mm_heap_hi(void);
size_t mm_heapsize(void), mm_pagesize(void);
void *mm_memcpy(void *to, const void *from, size_t size), *mm_memset(void *to, int value, size_t size);
#endif
