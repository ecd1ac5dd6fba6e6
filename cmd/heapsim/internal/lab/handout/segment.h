#include <stddef.h>

void *heap_segment_start(void);
size_t heap_segment_size(void);
