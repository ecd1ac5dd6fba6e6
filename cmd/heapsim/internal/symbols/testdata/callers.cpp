// Prints a return address, from the program's load address, as mtrace would.
#include <cstdio>

extern char __executable_start;

__attribute__((noinline)) void report() {
  std::printf("%ld", static_cast<char *>(__builtin_return_address(0)) - &__executable_start);
}

namespace shop {
template <class T> inline __attribute__((always_inline)) void fill(T) { report(); }
struct Basket { __attribute__((noinline)) int add(int); };
int Basket::add(int n) {
  fill(n);
  return n;
}
}

int main(int argc, char **) { return shop::Basket().add(argc) - 1; }
