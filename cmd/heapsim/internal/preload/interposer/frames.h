/* What the files of the unwinder share. stack.h says what each is for. */

#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "stack.h"

#include <stddef.h>

/* A rule leads from a frame to its caller's. The canonical frame address (CFA)
 * is what the stack pointer (sp) was before the call. It is reckoned from sp
 * or, if the frame's size varies, from the frame pointer (fp). */
struct rule {
  int32_t cfa_offset, return_offset, fp_offset;
  uint8_t cfa, return_address, fp; /* each is an enum origin */
  uint32_t below, span;            /* it holds in this function from pc - below, for span more bytes */
};

enum origin {
  NOWHERE,   /* the stack ends here, or cannot be followed */
  UNCHANGED, /* still in its register */
  SP_PLUS,   /* sp + offset */
  FP_PLUS,   /* fp + offset */
  AT_CFA,    /* stored at CFA + offset */
  AT_FP,     /* stored at fp + offset */
  IN_CONTEXT /* saved by the kernel for a signal handler */
};

/* A trail is the words of the stack on which a walk depended, in the order in
 * which it read them. Each would have led to the same stack with any value
 * from low to low + span. */
enum { MAX_TRAIL = 112 };
struct trail {
  uintptr_t sp;
  unsigned length; /* more than MAX_TRAIL if they did not fit */
  struct word { uint32_t above_sp, span; uintptr_t low; } words[MAX_TRAIL];
};

struct walk {
  uintptr_t pc, sp, fp, link; /* link is arm64's register for the return address */
  const uintptr_t *fp_at;     /* where fp is stored, if it has not been read yet */
  bool recursed;              /* the last step stayed within one function */
  bool wary;                  /* even sp may be wrong */
  struct trail *trail;        /* may be null */
};

/* walk.c */
void start_at_context(struct walk *, const void *context);
int collect(struct walk *, uintptr_t first, uintptr_t pcs[MAX_FRAMES]);
bool is_readable(uintptr_t address);

/* cfi.c */
struct rule read_rule(uintptr_t pc);

/* mappings.c */
uint64_t frame_at(uintptr_t pc);
void forget_mappings(void);
