/* The functions that stand in for the C library's allocator. */

#include "interposer.h"

#include <dlfcn.h>

static void *as_pointer(uint64_t word) { return (void *)(uintptr_t)word; }

/* The program's own allocator. */

static void *pass_realloc(void *old, size_t size) {
  if (!in_arena(old)) return real.realloc(old, size);
  size_t old_size; /* the block is from before the process went alone */
  void *block = size && find_block(old, &old_size) ? real.malloc(size) : 0;
  return block ? memcpy(block, old, size < old_size ? size : old_size) : 0;
}

static void *pass(const struct message *call) {
  switch (call->kind) {
    case CALLOC: return real.calloc(call->argument, call->size);
    case REALLOC: return pass_realloc(as_pointer(call->argument), call->size);
    case MEMALIGN: return real.memalign(call->argument, call->size);
    default: return real.malloc(call->size);
  }
}

/* An address must not be seen handed out before it is seen given up. So a free
 * is posted before it is made and an allocation after, and realloc, which does
 * both, holds the channel throughout. */

static void *record_realloc(struct message *call) {
  struct hold hold;
  hold_channel(&hold);
  channel->attempt = *call; /* in case the allocator aborts */
  call->result = (uintptr_t)pass(call);
  channel->attempt.kind = 0;
  post(&hold, call, 0, 0);
  void *expired = hold.nested ? 0 : note_freed(as_pointer(call->argument));
  release_channel(&hold);
  if (expired) real.free(expired);
  return as_pointer(call->result);
}

static void *record(struct message *call) {
  if (call->kind == REALLOC && call->argument) return record_realloc(call);
  size_t size = call->kind == CALLOC ? call->argument * call->size : call->size;
  for (struct hold hold;;) {
    void *block = pass(call);
    hold_channel(&hold);
    bool kept = !hold.nested && keep_if_recent(block, size);
    call->result = (uintptr_t)block;
    if (!kept) post(&hold, call, 0, 0);
    release_channel(&hold);
    if (!kept) return block;
  }
}

/* The simulated heap. */

static __attribute__((noinline)) void *serve(struct message *call) {
  size_t size = call->kind == CALLOC ? call->argument * call->size : call->size;
  struct hold hold;
  hold_channel(&hold);
  void *stocked = allocate_quickly(&hold, call, size);
  bool served = !stocked && ask(&hold, call, 0, 0);
  if (served && call->kind == REALLOC && (call->result || !size)) forget_block(as_pointer(call->argument));
  if (served) note_block(as_pointer(call->result), size);
  release_channel(&hold);
  if (stocked) return stocked;
  if (!served) return pass(call);
  if (!call->result && call->size) errno = ENOMEM;
  return as_pointer(call->result);
}

/* forget_result wipes the copies of a result that serve has left on the stack.
 * They would show through a later frame's gaps, and keep a lost block reachable. */
static __attribute__((noinline)) void *forget_result(struct message *call, void *block) {
  volatile uintptr_t dead[56];
  for (size_t i = 0; i < sizeof dead / sizeof *dead; i++) dead[i] = 0;
  ((volatile struct message *)call)->result = 0;
  return block;
}

/* The C++ library sets some 72 KiB aside as it is loaded, to throw exceptions
 * when memory has run out. That would dwarf a small program's own blocks. */
static void *exception_pool;

static bool is_exception_pool(const struct message *call, void *caller) {
  Dl_info from;
  return !constructed && !exception_pool && call->size >= 16 << 10 && dladdr(caller, &from) && strstr(from.dli_fname, "libstdc++");
}

void *allocate(enum kind kind, enum family family, size_t argument, size_t size, void *caller) {
  struct message call = {.kind = kind, .family = family, .argument = argument, .size = size};
  enum mode now = current_mode();
  if (now > ALONE && is_exception_pool(&call, caller)) return exception_pool = pass(&call);
  switch (now) {
    case LIVE:
      call.stack = current_stack(caller);
      return forget_result(&call, serve(&call));
    case RECORDING:
      call.stack = current_stack(caller);
      return record(&call);
    case STARTING: return 0;
    default: return pass(&call);
  }
}

static void serve_free(struct hold *hold, struct message *call) {
  void *block = as_pointer(call->argument);
  size_t size;
  bool known = find_block(block, &size);
  if (known) forget_block(block);
  if (!block && channel->quick_frees) post(hold, call, 0, 0);
  else if (!known || !free_quickly(hold, call, block, size)) ask(hold, call, 0, 0);
}

void release(enum family family, void *block, void *caller) {
  struct message call = {.kind = FREE, .family = family, .argument = (uintptr_t)block};
  enum mode now = current_mode();
  if (now == CLEANING) {
    call.kind = KEPT;
    if (block && block != exception_pool) post(&(struct hold){0}, &call, 0, 0); /* the original holds the channel for its copy */
    return;
  }
  if (now > ALONE && (!block || block != exception_pool)) {
    call.stack = current_stack(caller);
    struct hold hold;
    hold_channel(&hold);
    if (now == LIVE) serve_free(&hold, &call);
    else post(&hold, &call, 0, 0);
    void *expired = now == RECORDING && block && !hold.nested ? note_freed(block) : 0;
    release_channel(&hold);
    if (now == LIVE) return;
    if (expired) real.free(expired);
  }
  if (now != STARTING && !in_arena(block)) real.free(block);
}

EXPORT void *malloc(size_t size) { return allocate(MALLOC, FAMILY_MALLOC, 0, size, CALLER); }
EXPORT void *calloc(size_t count, size_t size) { return allocate(CALLOC, FAMILY_MALLOC, count, size, CALLER); }
EXPORT void *realloc(void *block, size_t size) { return allocate(REALLOC, FAMILY_MALLOC, (uintptr_t)block, size, CALLER); }
EXPORT void *memalign(size_t alignment, size_t size) { return allocate(MEMALIGN, FAMILY_MALLOC, alignment, size, CALLER); }
EXPORT void *aligned_alloc(size_t alignment, size_t size) { return allocate(MEMALIGN, FAMILY_MALLOC, alignment, size, CALLER); }
EXPORT void *valloc(size_t size) { return allocate(MEMALIGN, FAMILY_MALLOC, getpagesize(), size, CALLER); }
EXPORT void free(void *block) { release(FAMILY_MALLOC, block, CALLER); }

EXPORT void *pvalloc(size_t size) {
  size_t page = getpagesize(), rounded = (size + page - 1) & -page;
  return allocate(MEMALIGN, FAMILY_MALLOC, page, rounded < size ? size : rounded, CALLER);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
  if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
  void *block = allocate(MEMALIGN, FAMILY_MALLOC, alignment, size, CALLER);
  if (block) *result = block;
  return block ? 0 : ENOMEM;
}

/* query puts a call to the simulated heap, if the program is on it. */
static bool query(struct message *call, void *caller) {
  if (current_mode() != LIVE) return false;
  call->stack = current_stack(caller);
  return hold_and_ask(call, 0, 0);
}

EXPORT size_t malloc_usable_size(void *block) {
  struct message call = {.kind = USABLE_SIZE, .argument = (uintptr_t)block};
  size_t size = 0;
  if (current_mode() == LIVE && channel->guard && find_block(block, &size)) return size; /* the guard starts there */
  if (query(&call, CALLER)) {
    if (call.result) note_block(block, call.result); /* all of which the program may now use */
    return call.result;
  }
  return in_arena(block) ? (find_block(block, &size), size) : real.malloc_usable_size(block);
}

EXPORT int malloc_trim(size_t padding) {
  struct message call = {.kind = TRIM, .size = padding};
  return query(&call, CALLER) ? (int)call.result : real.malloc_trim(padding);
}

EXPORT int mallopt(int parameter, int value) {
  struct message call = {.kind = MALLOPT, .argument = (int64_t)parameter, .size = (int64_t)value};
  return query(&call, CALLER) ? (int)call.result : real.mallopt(parameter, value);
}
