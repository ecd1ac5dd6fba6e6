#include <stdlib.h>

void *swap(void *old) {
  free(old);
  return malloc(47);
}
