/* Call stacks, as numbers. Each distinct stack is sent to heapsim once.
 *
 * All of this runs inside malloc, in any thread and perhaps in a signal
 * handler, so it never allocates and never waits for a lock.
 *
 *   stack.c     numbers stacks, and knows one that it has seen in a few loads
 *   walk.c      steps from each frame to its caller's
 *   cfi.c       reads the rule for a step from the compiler's unwind tables
 *   mappings.c  finds the file that holds an address
 *   cache.h     remembers what the others have worked out */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A frame is an object's number, shifted by OFFSET_BITS, and the offset of a
 * return address in that object. Object 0 is code that lies in no file. */
enum { MAX_FRAMES = 64, OFFSET_BITS = 40 };

/* current_stack returns the stack that begins at caller, which is the return
 * address of a call in progress. It leaves errno as it was. */
uint32_t current_stack(void *caller);

/* interrupted_stack takes the third argument of a signal handler. Its first
 * frame is one past the interrupted instruction's address, and so can be
 * looked up like a return address. It also gives that frame's stack pointer. */
uint32_t interrupted_stack(const void *context, uint64_t *sp);

/* forget_stacks has every stack and object worked out and sent afresh. */
void forget_stacks(void);

/* The rest of the library supplies these. Numbers start at 1. The same thing
 * may be sent twice, as when two threads meet it at once. */
uint32_t send_object(const char *path);
uint32_t send_stack(const uint64_t *frames, int depth);
bool ask_if_own(uint64_t frame); /* is this the user's code, and no library's? */
