/* Starting up. */

#include "interposer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdio_ext.h>

static enum mode first_mode = UNSTARTED;
volatile enum mode *mode = &first_mode;
struct allocator real;
bool constructed;

void *find_next(void **cache, const char *name) {
  current_mode();
  if (!*cache) *cache = dlsym(RTLD_NEXT, name);
  return *cache;
}

bool in_same_object(void *a, void *b) {
  Dl_info first, second;
  return dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase;
}

static enum mode join(void) {
  /* The mode moves to a page that fork clears, however fork is called. */
  enum mode *page = map_zeros(0, sizeof *page);
  struct link link;
  if (page == MAP_FAILED || !open_link(&link, 0)) return ALONE;
#ifdef MADV_WIPEONFORK
  madvise(page, sizeof *page, MADV_WIPEONFORK);
#endif
  *page = STARTING;
  mode = page;
  use_link(link);
  return link.arena ? LIVE : RECORDING;
}

/* start runs while there is one thread. An old dlsym allocates, but copes with
 * being refused. */
static void start(void) {
  *mode = STARTING;
#define FIND(name) real.name = dlsym(RTLD_NEXT, #name)
  FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(memalign);
  FIND(malloc_usable_size), FIND(malloc_trim), FIND(mallopt);
  extern const char *gnu_get_libc_version(void) WEAK;
  real.is_glibc = in_same_object(real.realloc, gnu_get_libc_version);
  watch_operators();
  enum mode joined = join();
  if (joined == RECORDING) real.free(real.malloc(1)); /* so that its fork handlers come before ours */
  if (joined != ALONE) watch_forks();
  *mode = joined;
}

enum mode settle_mode(void) {
  int saved = errno;
  if (*mode == UNSTARTED) start();
  else if (*mode == FORKED) notice_fork();
  errno = saved;
  return *mode;
}

/* With their buffers off the simulated heap, stdin and stdout take no part in
 * it, and the program's first block is block #1. */
static void give_buffer(FILE *stream, char *buffer, size_t size, bool by_line) {
  if (!__fbufsize(stream) && !__flbf(stream)) setvbuf(stream, buffer, by_line || isatty(fileno(stream)) ? _IOLBF : _IOFBF, size);
}

static __attribute__((constructor)) void construct(void) {
  int saved = errno;
  if (connected()) {
    watch_exits();
    watch_execs();
    watch_crashes();
    watch_loader();
  }
  if (*mode == LIVE) {
    static char input[4096], output[4096];
    give_buffer(stdin, input, sizeof input, false);
    give_buffer(stdout, output, sizeof output, channel->watched);
  }
  constructed = true;
  errno = saved;
}

/* A child that is built with AddressSanitizer cannot be checked, but it should
 * not refuse to run just because we were loaded first. */
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
