#ifndef HEAPSIM_ALLOCATOR_H
#define HEAPSIM_ALLOCATOR_H
#include <stddef.h>

#define ALIGNMENT 8
#define MAX_REQUEST_SIZE (1 << 30)

#include "declarations.h"
#endif
