// Prints a return address in a function that gcc -O2 renames scale.constprop.0.
#include <stdio.h>

extern char __executable_start;

__attribute__((noipa)) static long here(void) { return (char *)__builtin_return_address(0) - &__executable_start; }

__attribute__((noinline)) static long scale(long by) { return by * here() + 1; }

int main(void) { printf("%ld", scale(1) - 1); }
