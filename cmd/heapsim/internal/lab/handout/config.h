#ifndef ALIGNMENT
#define ALIGNMENT HEAPSIM_ALIGNMENT
#endif
#ifndef MAX_HEAP
#define MAX_HEAP (20 << 20)
#endif
