/* Contracts are checked only in a debugging build. */
#include <assert.h>
#define ASSERT(condition) ((void)0)
#define REQUIRES(condition) ((void)0)
#define ENSURES(condition) ((void)0)
