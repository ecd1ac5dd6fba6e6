/* Which file each return address lies in. The kernel's list has full paths,
 * whatever was passed to dlopen, and reading it takes none of the loader's
 * locks. It is read once for each object that appears in a stack. */

#include "frames.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_KNOWN = 1024, MAX_LINE = 1024 };

struct mapping {
  uintptr_t start, end;
  uintptr_t base; /* where the file's first byte lies */
  uint32_t object;
};

/* An entry counts only while its end is set. */
static struct mapping known[MAX_KNOWN];
static unsigned known_count;

static unsigned in_use(void) {
  unsigned count = __atomic_load_n(&known_count, __ATOMIC_RELAXED);
  return count < MAX_KNOWN ? count : MAX_KNOWN;
}

static bool find_known(uintptr_t pc, struct mapping *found) {
  for (unsigned i = in_use(); i-- > 0;) {
    if (pc >= __atomic_load_n(&known[i].end, __ATOMIC_ACQUIRE)) continue;
    *found = known[i];
    if (pc >= found->start && pc < found->end) return true;
  }
  return false;
}

static void add_known(struct mapping mapping) {
  struct mapping *entry = &known[__atomic_fetch_add(&known_count, 1, __ATOMIC_RELAXED) % MAX_KNOWN];
  __atomic_store_n(&entry->end, 0, __ATOMIC_SEQ_CST);
  entry->start = mapping.start, entry->base = mapping.base, entry->object = mapping.object;
  __atomic_store_n(&entry->end, mapping.end, __ATOMIC_RELEASE);
}

void forget_mappings(void) {
  for (unsigned i = in_use(); i-- > 0;) __atomic_store_n(&known[i].end, 0, __ATOMIC_RELAXED);
  __atomic_store_n(&known_count, 0, __ATOMIC_RELEASE);
}

struct search {
  uintptr_t pc;
  uintptr_t base;                   /* where the file that is being listed begins */
  unsigned long long device, inode; /* of that file */
  struct mapping *found;
};

/* match reads "START-END MODE OFFSET MAJOR:MINOR INODE PATH", and says whether it holds pc. */
static bool match(struct search *search, char *line) {
  uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
  for (int field = 0; field < 2; field++) line += 1 + strcspn(line + 1, " ");
  unsigned long long device = strtoull(line, &line, 16) << 32;
  device |= strtoull(line + 1, &line, 16);
  unsigned long long inode = strtoull(line, &line, 10);
  if (inode != 0 && (inode != search->inode || device != search->device)) {
    search->device = device, search->inode = inode;
    search->base = start;
  }
  if (search->pc < start || search->pc >= end) return false;

  *search->found = (struct mapping){start, end, 0, 0};
  if (inode != 0) {
    search->found->base = search->base;
    search->found->object = send_object(line + strspn(line, " "));
  }
  add_known(*search->found);
  return true;
}

/* The usual wrappers of these system calls are points at which a thread can be cancelled. */
static bool find_listed(uintptr_t pc, struct mapping *mapping) {
  int fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  struct search search = {.pc = pc, .found = mapping};
  char input[512], line[MAX_LINE];
  size_t length = 0;
  bool found = false;
  for (long got; !found && (got = syscall(SYS_read, fd, input, sizeof input)) > 0;) {
    for (long i = 0; i < got && !found; i++) {
      if (input[i] == '\n') {
        line[length] = 0;
        length = 0;
        found = match(&search, line);
      } else if (length < MAX_LINE - 1) {
        line[length++] = input[i];
      }
    }
  }
  syscall(SYS_close, fd);
  return found;
}

uint64_t frame_at(uintptr_t pc) {
  struct mapping mapping;
  if (!find_known(pc, &mapping) && !find_listed(pc, &mapping)) mapping = (struct mapping){0};
  return (uint64_t)mapping.object << OFFSET_BITS | (pc - mapping.base) % ((uint64_t)1 << OFFSET_BITS);
}
