/* The classic lab is built with -m32, and many of its allocators work no other
 * way. Any x86 compiler can make such code, but few machines have the 32-bit C
 * library. This is the little of it that the driver and an allocator need. It
 * includes none of the library's headers, whose types it would have to match. */

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define WEAK __attribute__((weak))

__asm__(".text\n.globl _start\n_start: xor %ebp, %ebp; and $-16, %esp; call main; push %eax; call _exit\n"
        "return_from_signal: mov $173, %eax; int $0x80\n"
        /* A system call has its number and five arguments on the stack. It leaves the frame pointer alone. */
        "system_call: pusha; mov 36(%esp), %eax; mov 40(%esp), %ebx; mov 44(%esp), %ecx; mov 48(%esp), %edx\n"
        "mov 52(%esp), %esi; mov 56(%esp), %edi; int $0x80; mov %eax, 28(%esp); popa; ret\n"
        ".data\n.globl __data_start\n__data_start: .long 0\n.text");
long system_call(long number, ...);
void return_from_signal(void);

/* Each passes on five words, of which the system reads as many as it needs. */
#define SYSTEM_CALL(name, number) \
  long name(long a, long b, long c, long d, long e) { \
    long result = system_call(number, a, b, c, d, e); \
    return result < 0 && result > -4096 ? -1 : result; \
  }
SYSTEM_CALL(_exit, 252)
SYSTEM_CALL(write, 4)
SYSTEM_CALL(lseek, 19)
SYSTEM_CALL(dup2, 63)
SYSTEM_CALL(setrlimit, 75)
SYSTEM_CALL(setitimer, 104)
SYSTEM_CALL(mprotect, 125)
SYSTEM_CALL(sigaltstack, 186)
SYSTEM_CALL(clock_gettime, 265)

long mmap(long address, long size, long access, long flags, long file, long offset) {
  long result = system_call(90, (long[]){address, size, access, flags, file, offset});
  return result < 0 && result > -4096 ? -1 : result;
}

/* The library's struct sigaction is a handler, 32 words of mask, and flags. */
int sigaction(int signal, const long *action, void *old) {
  enum { SA_RESTORER = 0x04000000 };
  long raw[] = {action[0], action[33] | SA_RESTORER, (long)return_from_signal, action[1], 0};
  return system_call(174, signal, raw, NULL, 8);
}

int sigaddset(long *set, int signal) { return *set |= 1 << (signal - 1), 0; }
int getpagesize(void) { return 4096; }

void abort(void) {
  enum { SIGABRT = 6 };
  system_call(37, system_call(20), SIGABRT); /* kill(getpid(), SIGABRT) */
  __builtin_trap();
}

int *__errno_location(void) {
  static int error;
  return &error;
}

/* Everything in a 32-bit build keeps a frame pointer. */
int backtrace(void **frames, int most) {
  int count = 0;
  for (void **frame = __builtin_frame_address(0); frame && count < most; frame = frame[0]) frames[count++] = frame[1];
  return count;
}

WEAK void *memcpy(void *to, const void *from, size_t size) {
  void *at = to;
  __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(size) : : "memory");
  return to;
}

WEAK void *memset(void *to, int value, size_t size) {
  void *at = to;
  __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(value) : "memory");
  return to;
}

WEAK void *memmove(void *to, const void *from, size_t size) {
  if ((uintptr_t)to - (uintptr_t)from >= size) return memcpy(to, from, size);
  while (size--) ((char *)to)[size] = ((const char *)from)[size];
  return to;
}

WEAK void *memchr(const void *start, int value, size_t size) {
  for (const unsigned char *at = start; size--; at++)
    if (*at == value) return (void *)at;
  return NULL;
}

WEAK void bzero(void *to, size_t size) { memset(to, 0, size); }

/* Long division, a bit at a time, which the compiler calls for 64-bit numbers. */
uint64_t __udivmoddi4(uint64_t dividend, uint64_t divisor, uint64_t *remainder) {
  uint64_t quotient = 0;
  for (int bit = __builtin_clzll(divisor); bit >= 0; bit--)
    if (dividend >= divisor << bit) dividend -= divisor << bit, quotient |= 1ull << bit;
  if (remainder) *remainder = dividend;
  return quotient;
}

uint64_t __udivdi3(uint64_t dividend, uint64_t divisor) { return __udivmoddi4(dividend, divisor, NULL); }
uint64_t __umoddi3(uint64_t dividend, uint64_t divisor) { return __udivmoddi4(dividend, divisor, &dividend), dividend; }
int64_t __moddi3(int64_t a, int64_t b) { return __umoddi3(__builtin_llabs(a), __builtin_llabs(b)) * (a < 0 ? -1 : 1); }
int64_t __divdi3(int64_t a, int64_t b) { return __udivdi3(__builtin_llabs(a), __builtin_llabs(b)) * ((a ^ b) < 0 ? -1 : 1); }

/* Allocators use these to choose a size class. */
WEAK int abs(int n) { return n < 0 ? -n : n; }
WEAK int ffs(int n) { return n ? __builtin_ctz(n) + 1 : 0; }
WEAK double log2(double x) { return __builtin_log2l(x); }
WEAK double log(double x) { return __builtin_logl(x); }
WEAK double ceil(double x) { return __builtin_ceill(x); }
WEAK double floor(double x) { return __builtin_floorl(x); }
WEAK double pow(double x, double y) { return __builtin_exp2l(y * __builtin_log2l(x)); }

/* Printing is unbuffered, and knows whole numbers, pointers and text. Every
 * stream is standard output. */

WEAK void *stdout, *stderr;

WEAK size_t strlen(const char *text) { return (char *)memchr(text, 0, SIZE_MAX) - text; }
WEAK int fputs(const char *text, void *stream) { return system_call(4, 1, text, strlen(text)); }
WEAK int putchar(int c) { return system_call(4, 1, &c, 1); }
WEAK int puts(const char *text) { return fputs(text, stdout), putchar('\n'); }
WEAK void perror(const char *text) { puts(text); }
WEAK int fflush(void *stream) { return 0; }
WEAK int setvbuf(void *stream, char *buffer, int mode, size_t size) { return 0; }

static void print_number(uint64_t number, unsigned base) {
  if (number >= base) print_number(number / base, base);
  putchar("0123456789abcdef"[number % base]);
}

WEAK int vfprintf(void *stream, const char *format, va_list values) {
  while (*format) {
    size_t plain = 0;
    while (format[plain] && format[plain] != '%') plain++;
    system_call(4, 1, format, plain);
    if (!*(format += plain)) break;
    int longs = 0;
    while (*++format && memchr("-+ #.0123456789hlzt", *format, 19)) longs += *format == 'l';
    char kind = *format ? *format++ : '%';
    if (kind == '%') putchar('%');
    else if (kind == 'c') putchar(va_arg(values, int));
    else if (kind == 's') fputs(va_arg(values, char *) ?: "(null)", stream);
    else if (kind == 'f' || kind == 'g') print_number((uint32_t)va_arg(values, double), 10);
    else {
      uint64_t number = longs > 1 ? va_arg(values, uint64_t) : va_arg(values, uint32_t);
      if (kind == 'p') fputs("0x", stream);
      if ((kind == 'd' || kind == 'i') && longs < 2 && (int32_t)number < 0) putchar('-'), number = -(uint32_t)number;
      print_number(number, kind == 'p' || kind == 'x' || kind == 'X' ? 16 : 10);
    }
  }
  return 0;
}

#define PRINT(format) \
  va_list values; \
  va_start(values, format); \
  vfprintf(stdout, format, values); \
  va_end(values); \
  return 0
WEAK int printf(const char *format, ...) { PRINT(format); }
WEAK int fprintf(void *stream, const char *format, ...) { PRINT(format); }
