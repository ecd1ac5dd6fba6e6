/* The registers of the allocator, as a signal handler finds them. */

#define _GNU_SOURCE
#include "job.h"

#include <signal.h>
#include <ucontext.h>

#if defined __x86_64__
#define PC(context) (context)->uc_mcontext.gregs[REG_RIP]
#define SP(context) (context)->uc_mcontext.gregs[REG_RSP]
#elif defined __i386__
#define PC(context) (context)->uc_mcontext.gregs[REG_EIP]
#define SP(context) (context)->uc_mcontext.gregs[REG_ESP]
#elif defined __aarch64__
#define PC(context) (context)->uc_mcontext.pc
#define SP(context) (context)->uc_mcontext.sp
#else
#error heapsim lab needs an x86 or arm64 processor
#endif

void heapsim_take_stack(uint64_t *stack, const ucontext_t *context);
