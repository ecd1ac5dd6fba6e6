/* The functions that stand in for the C library's. */

#include "interposer.h"

#include <dlfcn.h>
#include <errno.h>

static struct {
  void *(*malloc)(size_t);
  void *(*calloc)(size_t, size_t);
  void *(*realloc)(void *, size_t);
  void (*free)(void *);
  void *(*memalign)(size_t, size_t);
  void *(*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void **, size_t, size_t);
  void *(*valloc)(size_t);
  void *(*pvalloc)(size_t);
  int (*dlclose)(void *);
  void (*_exit)(int);
} real;

/* ready finds the real functions. Other libraries allocate before our
 * constructor runs, so the first call does this, while there is one thread.
 * An old dlsym allocates too, but copes with being refused. */
static bool ready(void) {
  static volatile enum { NEW, LOOKING, READY } stage;
  if (stage == NEW) {
    int saved = errno;
    stage = LOOKING;
#define FIND(name) real.name = dlsym(RTLD_NEXT, #name)
    FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(memalign), FIND(aligned_alloc);
    FIND(posix_memalign), FIND(valloc), FIND(pvalloc), FIND(dlclose), FIND(_exit);
    open_log();
    stage = READY;
    errno = saved;
  }
  return stage == READY;
}

int __cxa_atexit(void (*)(void *), void *, void *);

static __attribute__((constructor)) void start(void) {
  int saved = errno;
  if (ready() && logging()) {
    watch_forks();
    __cxa_atexit(log_cleanup, 0, 0); /* tied to no library, so it runs after all destructors */
  }
  errno = saved;
}

static struct record *log_call(enum kind kind, uint64_t a, uint64_t b, void *pc, void *sp) {
  int saved = errno;
  struct record *call = 0;
  if (logging()) {
    uint64_t stack[MAX_FRAMES];
    int depth = capture(stack, (uintptr_t)pc, (uintptr_t)sp);
    call = append(kind, a, b, 0, stack, depth * sizeof *stack);
  }
  errno = saved;
  return call;
}

/* A macro, because the builtins must be expanded in the function that the program called. */
#define LOG(kind, a, b) log_call(kind, (uintptr_t)(a), b, __builtin_return_address(0), __builtin_dwarf_cfa())

static void *finish(struct record *call, void *result) {
  if (call) returned(call, result);
  return result;
}

EXPORT void *malloc(size_t size) {
  if (!ready()) return 0;
  struct record *call = LOG(MALLOC, 0, size);
  return finish(call, real.malloc(size));
}

EXPORT void *calloc(size_t count, size_t size) {
  if (!ready()) return 0;
  struct record *call = LOG(CALLOC, count, size);
  return finish(call, real.calloc(count, size));
}

EXPORT void *realloc(void *pointer, size_t size) {
  if (!ready()) return 0;
  struct record *call = LOG(REALLOC, pointer, size);
  return finish(call, real.realloc(pointer, size));
}

EXPORT void free(void *pointer) {
  if (!ready() || (cleaning_up && !pointer)) return;
  LOG(cleaning_up ? CLEANUP : FREE, pointer, 0);
  if (!cleaning_up) real.free(pointer);
}

EXPORT void *memalign(size_t alignment, size_t size) {
  if (!ready()) return 0;
  struct record *call = LOG(MEMALIGN, alignment, size);
  return finish(call, real.memalign(alignment, size));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
  if (!ready()) return 0;
  struct record *call = LOG(MEMALIGN, alignment, size);
  return finish(call, real.aligned_alloc(alignment, size));
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
  if (!ready()) return ENOMEM;
  struct record *call = LOG(MEMALIGN, alignment, size);
  int error = real.posix_memalign(result, alignment, size);
  finish(call, error ? 0 : *result);
  return error;
}

EXPORT void *valloc(size_t size) {
  if (!ready()) return 0;
  struct record *call = LOG(MEMALIGN, getpagesize(), size);
  return finish(call, real.valloc(size));
}

EXPORT void *pvalloc(size_t size) {
  if (!ready()) return 0;
  size_t page = getpagesize(), rounded = (size + page - 1) & -page;
  struct record *call = LOG(MEMALIGN, page, rounded < size ? size : rounded);
  return finish(call, real.pvalloc(size));
}

/* Another library may be loaded where this one was. */
EXPORT int dlclose(void *library) {
  ready();
  int error = real.dlclose(library);
  forget_mappings();
  forget_frames();
  return error;
}

/* Shells and forked children leave this way, past the exit handlers. */
EXPORT void _exit(int status) {
  ready();
  log_cleanup(0);
  real._exit(status);
  __builtin_unreachable();
}

EXPORT void _Exit(int status) { _exit(status); }
