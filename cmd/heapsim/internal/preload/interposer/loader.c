/* Libraries that are loaded while the program runs.
 *
 * One that is opened with RTLD_DEEPBIND looks in the C library before it looks
 * here, and so does dlsym on the C library's handle. They would use another
 * heap than the rest of the program. So the library's own table of symbols is
 * changed to lead to our functions. */

#include "interposer.h"

#include <dlfcn.h>
#include <link.h>

/* protection_of returns how the loader has mapped an address of an object. */
static int protection_of(const Dl_info *object, const struct link_map *map, uintptr_t address) {
  const ElfW(Ehdr) *header = object->dli_fbase;
  const ElfW(Phdr) *segment = (const void *)((const char *)header + header->e_phoff);
  for (int i = 0; i < header->e_phnum; i++, segment++)
    if (segment->p_type == PT_LOAD && address - map->l_addr - segment->p_vaddr < segment->p_memsz)
      return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
  return PROT_READ;
}

static uint32_t gnu_hash(const char *name) {
  uint32_t hash = 5381;
  while (*name) hash = hash * 33 + (unsigned char)*name++;
  return hash;
}

static void *dynamic_entry(const struct link_map *map, ElfW(Sxword) tag) {
  for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag) return (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0));
  return 0;
}

/* find_symbol looks a name up as the loader does, in the object's hash table. */
static ElfW(Sym) *find_symbol(const struct link_map *map, const char *name) {
  ElfW(Sym) *symbols = dynamic_entry(map, DT_SYMTAB);
  const char *strings = dynamic_entry(map, DT_STRTAB);
  const struct {
    uint32_t buckets, first_symbol, filter_words, shift;
    ElfW(Addr) filter[];
  } *table = dynamic_entry(map, DT_GNU_HASH);
  if (!table) return 0;
  const uint32_t *buckets = (const void *)(table->filter + table->filter_words), *chain = buckets + table->buckets;
  for (uint32_t i = buckets[gnu_hash(name) % table->buckets]; i >= table->first_symbol; i++) {
    if (!strcmp(strings + symbols[i].st_name, name)) return &symbols[i];
    if (chain[i - table->first_symbol] & 1) break;
  }
  return 0;
}

static struct link_map *map_of(void *address, Dl_info *object) {
  struct link_map *map = 0;
#ifdef __GLIBC__ /* no other C library binds deeply */
  if (!dladdr1(address, object, (void **)&map, RTLD_DL_LINKMAP)) return 0;
#endif
  return map;
}

void redirect_symbol(void *in_library, const char *name) {
  static void *known; /* since finding an object takes a search of all its symbols */
  static Dl_info object;
  static struct link_map *library, *self;
  if (known != in_library) known = in_library, self = map_of(&known, &object), library = map_of(in_library, &object);
  ElfW(Sym) *theirs = library ? find_symbol(library, name) : 0, *ours = self ? find_symbol(self, name) : 0;
  if (!theirs || !ours) return;
  uintptr_t at = (uintptr_t)&theirs->st_value;
  void *page = (void *)(at & -(uintptr_t)getpagesize());
  int protection = protection_of(&object, library, at);
  if (mprotect(page, 1, protection | PROT_WRITE) != 0) return;
  theirs->st_value = self->l_addr + ours->st_value - library->l_addr;
  mprotect(page, 1, protection);
}

void watch_loader(void) {
  static const char *const names[] = {
      "malloc", "calloc", "realloc", "free", "memalign", "aligned_alloc", "posix_memalign", "valloc", "pvalloc", "malloc_usable_size", 0};
  extern void *__libc_malloc(size_t) WEAK;
  if (*mode == RECORDING && real.malloc != __libc_malloc) return; /* the program's allocator may look them up */
  for (const char *const *name = names; __libc_malloc && *name; name++) redirect_symbol(__libc_malloc, *name);
}

#ifdef RTLD_DEEPBIND
/* This must end in a jump, since dlopen searches the paths of whoever called it. */
EXPORT void *dlopen(const char *path, int flags) {
  if (flags & RTLD_DEEPBIND && connected()) redirect_operators();
  return NEXT(dlopen)(path, flags);
}
#endif

/* Another library may be loaded where this one was. */
EXPORT int dlclose(void *library) {
  int error = NEXT(dlclose)(library);
  forget_stacks();
  return error;
}
