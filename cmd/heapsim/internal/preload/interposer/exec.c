/* Starting other programs. Each gets the two variables that load this library,
 * even if the caller has cleared its environment. heapsim is told beforehand,
 * so that it can name a program that never joins, such as a static one.
 *
 * This runs in children of vfork too, so all it needs is on the stack. */

#include "interposer.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define PRELOAD "LD_PRELOAD="

static const char *library = "";

static size_t length_of(char *const *list) {
  size_t length = 0;
  while (list && list[length]) length++;
  return length;
}

/* find returns the entry of an environment that has the same name as entry. */
static char *find(char *const *environment, const char *entry) {
  for (size_t name = strcspn(entry, "=") + 1; environment && *environment; environment++)
    if (!strncmp(*environment, entry, name)) return *environment;
  return 0;
}

enum way { BY_PATH, BY_NAME, BY_DESCRIPTOR, SPAWN_BY_PATH, SPAWN_BY_NAME };

struct launch {
  enum way way;
  const char *program;
  char *const *arguments, *const *environment;
  int fd;
  pid_t *child;
  const posix_spawn_file_actions_t *actions;
  const posix_spawnattr_t *attributes;
};

static struct {
  __typeof__(execve) *execve, *execvpe;
  __typeof__(fexecve) *fexecve;
  __typeof__(posix_spawn) *posix_spawn, *posix_spawnp;
} next;

/* The loader must not be entered from a child of vfork, so this is done early. */
static void find_functions(void) {
  next = (__typeof__(next)){NEXT(execve), NEXT(execvpe), NEXT(fexecve), NEXT(posix_spawn), NEXT(posix_spawnp)};
}

void watch_execs(void) {
  Dl_info self;
  if (dladdr((void *)watch_execs, &self)) library = self.dli_fname;
  find_functions();
}

static void tell(enum kind kind, pid_t process, const char *program) {
  int saved = errno;
  hold_and_ask(&(struct message){.kind = kind, .argument = process}, program, program ? strlen(program) : 0);
  errno = saved;
}

static int start(const struct launch *l, char *const *environment) {
  if (l->way >= SPAWN_BY_PATH) {
    pid_t child;
    int error = (l->way == SPAWN_BY_PATH ? next.posix_spawn : next.posix_spawnp)(&child, l->program, l->actions, l->attributes, l->arguments, environment);
    if (!error) tell(SPAWNED, child, l->program);
    if (!error && l->child) *l->child = child;
    return error;
  }
  tell(EXEC, getpid(), l->program);
  if (l->way == BY_DESCRIPTOR) next.fexecve(l->fd, l->arguments, environment);
  else (l->way == BY_PATH ? next.execve : next.execvpe)(l->program, l->arguments, environment);
  tell(EXEC_FAILED, getpid(), 0);
  return -1;
}

static int launch(struct launch l) {
  if (!next.execve) find_functions();
  const char *preload = find(l.environment, PRELOAD);
  bool linked = find(l.environment, link_variable), loaded = preload && strstr(preload, library);
  if (!connected() || !*library || (linked && loaded)) return start(&l, l.environment);

  const char *others = preload ? preload + strlen(PRELOAD) : "";
  char entry[sizeof PRELOAD + strlen(library) + 1 + strlen(others)];
  stpcpy(stpcpy(stpcpy(stpcpy(entry, PRELOAD), library), *others ? " " : ""), others);
  size_t length = length_of(l.environment), used = 0;
  char *environment[length + 3];
  for (size_t i = 0; i < length; i++)
    if (loaded || l.environment[i] != preload) environment[used++] = l.environment[i];
  if (!loaded) environment[used++] = entry;
  if (!linked) environment[used++] = link_variable;
  environment[used] = 0;
  return start(&l, environment);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[]) { return launch((struct launch){BY_PATH, path, argv, envp}); }
EXPORT int execv(const char *path, char *const argv[]) { return launch((struct launch){BY_PATH, path, argv, environ}); }
EXPORT int execvpe(const char *name, char *const argv[], char *const envp[]) { return launch((struct launch){BY_NAME, name, argv, envp}); }
EXPORT int execvp(const char *name, char *const argv[]) { return launch((struct launch){BY_NAME, name, argv, environ}); }
EXPORT int fexecve(int fd, char *const argv[], char *const envp[]) { return launch((struct launch){BY_DESCRIPTOR, argv[0], argv, envp, fd}); }

EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                       char *const argv[], char *const envp[]) {
  return launch((struct launch){SPAWN_BY_PATH, path, argv, envp, 0, child, actions, attributes});
}

EXPORT int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                        char *const argv[], char *const envp[]) {
  return launch((struct launch){SPAWN_BY_NAME, name, argv, envp, 0, child, actions, attributes});
}

/* launch_list is for the forms whose arguments end with a null, and perhaps then an environment. */
static int launch_list(enum way way, const char *program, const char *first, va_list rest, bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char *argument = first; argument; count++) argument = va_arg(counted, char *);
  va_end(counted);
  char *arguments[count];
  for (size_t i = 0; i < count; i++) arguments[i] = i ? va_arg(rest, char *) : (char *)first;
  return launch((struct launch){way, program, arguments, has_environment ? va_arg(rest, char **) : environ});
}

#define DEFINE_LIST_FORM(name, way, has_environment)                       \
  EXPORT int name(const char *program, const char *first, ...) {           \
    va_list rest;                                                          \
    va_start(rest, first);                                                 \
    int result = launch_list(way, program, first, rest, has_environment);  \
    va_end(rest);                                                          \
    return result;                                                         \
  }

DEFINE_LIST_FORM(execl, BY_PATH, false)
DEFINE_LIST_FORM(execle, BY_PATH, true)
DEFINE_LIST_FORM(execlp, BY_NAME, false)

/* These two start a shell from inside the C library, with the environment as it is. */

static void tell_if_unlinked(const char *command) {
  if (command && !(find(environ, link_variable) && find(environ, PRELOAD))) tell(EXEC, 0, command);
}

EXPORT int system(const char *command) {
  tell_if_unlinked(command);
  return NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *direction) {
  tell_if_unlinked(command);
  return NEXT(popen)(command, direction);
}
