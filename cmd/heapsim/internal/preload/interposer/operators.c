/* C++'s operators new and delete, under the names that the linker knows.
 *
 * A program may replace some of them. The others must then forward to those,
 * as the standard says, and all end in plain malloc and free. */

#include "interposer.h"

#include <dlfcn.h>

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* The operators that others forward to: [is for arrays][is aligned]. */
static const char *const new_names[2][2] = {{"_Znw" SIZE, "_Znw" SIZE ALIGNED}, {"_Zna" SIZE, "_Zna" SIZE ALIGNED}};
static const char *const delete_names[2][2] = {{"_ZdlPv", "_ZdlPv" ALIGNED}, {"_ZdaPv", "_ZdaPv" ALIGNED}};
static void *(*current_new[2][2])(size_t, size_t);
static void (*current_delete[2][2])(void *, size_t);
static bool replaced;

static const char *const names[];

void watch_operators(void) {
  for (const char *const *name = names; *name; name++) replaced |= !in_same_object(watch_operators, dlsym(RTLD_DEFAULT, *name));
  for (int array = 0; array < 2; array++) {
    for (int aligned = 0; aligned < 2; aligned++) {
      current_new[array][aligned] = dlsym(RTLD_DEFAULT, new_names[array][aligned]);
      current_delete[array][aligned] = dlsym(RTLD_DEFAULT, delete_names[array][aligned]);
    }
  }
}

/* A plug-in of a C program has a C++ library that only it can see. */
static void *cxx_function(const char *name) {
  static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
  void *function = dlsym(RTLD_NEXT, name), *library;
  for (int i = 0; i < 2 && !function; i++)
    if ((library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD))) function = dlsym(library, name);
  return function;
}

typedef void (*handler)(void);

static handler new_handler(void) {
  handler (*get)(void) = cxx_function("_ZSt15get_new_handlerv");
  return get ? get() : 0;
}

static enum family family_of(bool array) { return replaced ? FAMILY_MALLOC : array ? FAMILY_NEW_ARRAY : FAMILY_NEW; }

static void *try_new(bool array, size_t size, size_t alignment, void *caller) {
  return allocate(alignment ? MEMALIGN : MALLOC, family_of(array), alignment, size, caller);
}

static void *new_or_throw(bool array, size_t size, size_t alignment, void *caller) {
  current_mode();
  if (replaced && array) return current_new[0][alignment != 0](size, alignment);
  void *block;
  while (!(block = try_new(array, size, alignment, caller))) {
    handler next = new_handler();
    if (!next) next = cxx_function("_ZSt17__throw_bad_allocv");
    if (!next) __builtin_abort();
    next();
  }
  return block;
}

/* C cannot catch. Where the program's code may throw, the C++ library's own
 * operator calls the throwing one for us. */
static void *new_or_null(const char *name, bool array, size_t size, size_t alignment, void *caller) {
  current_mode();
  void *block = replaced ? 0 : try_new(array, size, alignment, caller);
  if (block || (!replaced && !new_handler())) return block;
  void *(*catching)(size_t, size_t, size_t) = cxx_function(name);
  return catching ? catching(size, alignment, 0) : current_new[array][alignment != 0](size, alignment);
}

static void delete_plain(bool array, void *block, size_t alignment, void *caller) {
  if (replaced && array) current_delete[0][alignment != 0](block, alignment);
  else release(family_of(array), block, caller);
}

/* The forms with a size or a nothrow tag. */
static void delete_other(bool array, void *block, size_t alignment, void *caller) {
  if (replaced) current_delete[array][alignment != 0](block, alignment);
  else release(family_of(array), block, caller);
}

/* EACH gives every operator's symbol, parameters and body, for one object and then for arrays. */
#define FORMS(X, NEW, DELETE, array)                                                                              \
  X(void *, NEW SIZE, (size_t n), new_or_throw(array, n, 0, CALLER))                                              \
  X(void *, NEW SIZE ALIGNED, (size_t n, size_t a), new_or_throw(array, n, a, CALLER))                            \
  X(void *, NEW SIZE NOTHROW, (size_t n), new_or_null(NEW SIZE NOTHROW, array, n, 0, CALLER))                     \
  X(void *, NEW SIZE ALIGNED NOTHROW, (size_t n, size_t a), new_or_null(NEW SIZE ALIGNED NOTHROW, array, n, a, CALLER)) \
  X(void, DELETE, (void *p), delete_plain(array, p, 0, CALLER))                                                   \
  X(void, DELETE ALIGNED, (void *p, size_t a), delete_plain(array, p, a, CALLER))                                 \
  X(void, DELETE SIZE, (void *p), delete_other(array, p, 0, CALLER))                                              \
  X(void, DELETE NOTHROW, (void *p), delete_other(array, p, 0, CALLER))                                           \
  X(void, DELETE SIZE ALIGNED, (void *p, size_t n, size_t a), delete_other(array, p, a, CALLER))                  \
  X(void, DELETE ALIGNED NOTHROW, (void *p, size_t a), delete_other(array, p, a, CALLER))
#define EACH(X) FORMS(X, "_Znw", "_ZdlPv", false) FORMS(X, "_Zna", "_ZdaPv", true)

#define DEFINE_AS(name, type, symbol, parameters, body) \
  EXPORT type name parameters __asm__(symbol);          \
  type name parameters { return body; }
#define PASTE(a, b) a##b
#define NUMBERED(number) PASTE(operator_, number)
#define DEFINE_NUMBERED(number, ...) DEFINE_AS(NUMBERED(number), __VA_ARGS__)
#define DEFINE(...) DEFINE_NUMBERED(__COUNTER__, __VA_ARGS__)
EACH(DEFINE)

#define NAME(type, symbol, parameters, body) symbol,
static const char *const names[] = {EACH(NAME) 0};

/* redirect_operators is for a library that is bound deeply: see loader.c. The
 * nothrow forms of new stay, since we need them and they call ours. */
void redirect_operators(void) {
  void *in_library = cxx_function("_ZSt15get_new_handlerv");
  for (const char *const *name = names; in_library && !replaced && *name; name++)
    if (strncmp(*name, "_Zn", 3) || !strstr(*name, NOTHROW)) redirect_symbol(in_library, *name);
}
