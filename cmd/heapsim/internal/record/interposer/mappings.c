/* Which file each return address lies in. The kernel's list has full paths,
 * whatever was passed to dlopen, and reading it takes none of the loader's
 * locks. It is read once for each object that appears in a stack. */

#include "interposer.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LOGGED = 1024, MAX_LINE = 1024 };

static struct { uintptr_t start, end; } logged[MAX_LOGGED];
static unsigned logged_count;

static bool is_logged(uintptr_t pc) {
  unsigned count = __atomic_load_n(&logged_count, __ATOMIC_RELAXED);
  for (unsigned i = 0; i < count && i < MAX_LOGGED; i++)
    if (pc < __atomic_load_n(&logged[i].end, __ATOMIC_ACQUIRE) && pc >= logged[i].start) return true;
  return false;
}

static void remember(uintptr_t start, uintptr_t end) {
  unsigned i = __atomic_fetch_add(&logged_count, 1, __ATOMIC_RELAXED) % MAX_LOGGED;
  __atomic_store_n(&logged[i].end, 0, __ATOMIC_SEQ_CST);
  logged[i].start = start;
  __atomic_store_n(&logged[i].end, end, __ATOMIC_RELEASE);
}

void forget_mappings(void) {
  for (int i = 0; i < MAX_LOGGED; i++) __atomic_store_n(&logged[i].end, 0, __ATOMIC_RELAXED);
}

struct search {
  uintptr_t pc;
  uintptr_t base;           /* where the file that is being listed begins */
  unsigned long long inode; /* of that file */
};

/* match reads "START-END MODE OFFSET DEVICE INODE PATH", and logs it if it holds pc. */
static bool match(struct search *search, char *line) {
  uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
  for (int field = 0; field < 3; field++) line += 1 + strcspn(line + 1, " ");
  unsigned long long inode = strtoull(line, &line, 10);
  if (inode != 0 && inode != search->inode) {
    search->inode = inode;
    search->base = start;
  }
  if (search->pc < start || search->pc >= end) return false;

  line += strspn(line, " ");
  append(MAPPING, start, end, inode ? search->base : 0, line, inode ? strlen(line) : 0);
  remember(start, end);
  return true;
}

void log_mapping(uintptr_t pc) {
  if (is_logged(pc)) return;
  int fd = open_file("/proc/self/maps", O_RDONLY);
  struct search search = {pc, 0, 0};
  char input[512], line[MAX_LINE];
  size_t length = 0;
  bool found = false;
  for (long got; !found && (got = read_file(fd, input, sizeof input)) > 0;) {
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
  close_file(fd);
}
