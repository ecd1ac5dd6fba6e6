/* Things that programs do which could upset a recording. The first argument picks one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile shared[16];

/* Threads pass blocks to each other, so that addresses change hands quickly. */
static void *trade(void *seed) {
  unsigned state = (size_t)seed;
  for (int i = 0; i < 20000; i++) {
    void *mine = realloc(malloc(1100 + rand_r(&state) % 900), 1100 + rand_r(&state) % 4000);
    free(__atomic_exchange_n(&shared[i % 16], mine, __ATOMIC_ACQ_REL));
  }
  return 0;
}

static char *copy(const char *text) { return strdup(text); } /* copy */

static void use_plugin(const char *path) {
  void *plugin = dlopen(path, RTLD_NOW);
  ((void *(*)(void))dlsym(plugin, "make"))();
  dlclose(plugin);
}

int main(int argc, char **argv) {
  const char *habit = argv[1];
  char *first = malloc(11); /* first */

  if (!strcmp(habit, "print")) {
    printf("hello\n");
    for (int i = 0; i < 3; i++) {
      copy("a");   /* one caller */
      copy("abc"); /* another caller */
    }
  } else if (!strcmp(habit, "double-free")) {
    free(first);
    free(first); /* again */
  } else if (!strcmp(habit, "bad-realloc")) {
    first = realloc(first + 1, 50); /* inside */
  } else if (!strcmp(habit, "killed")) {
    raise(SIGKILL);
  } else if (!strcmp(habit, "sleep")) {
    write(1, "z", 1);
    pause();
  } else if (!strcmp(habit, "daemon")) {
    for (int fd = 0; fd < 1024; fd++) close(fd);
    chdir("/");
    copy("abc");
  } else if (!strcmp(habit, "threads")) {
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) pthread_create(&threads[i], 0, trade, (void *)i);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
    for (int i = 0; i < 16; i++) free(shared[i]);
  } else if (!strcmp(habit, "fork")) {
    /* The child's first call comes after the parent has moved on. */
    int gate[2];
    char *second = malloc(20), byte;
    pipe(gate);
    if (fork() == 0) {
      read(gate[0], &byte, 1);
      free(second);
      if (fork() == 0) _exit(!malloc(300));
      wait(0);
      _exit(!malloc(4));
    }
    free(second);
    second = malloc(5000);
    write(gate[1], "", 1);
    wait(0);
  } else if (!strcmp(habit, "exec")) {
    execl(argv[0], argv[0], "daemon", NULL);
  } else if (!strcmp(habit, "plugins")) {
    for (int i = 2; i < argc; i++) rename(argv[i], argv[2]), use_plugin(argv[2]);
  } else if (!strcmp(habit, "reused")) {
    char *large = malloc(50000);
    free(large);
    malloc(50000); /* which glibc would put in the same place */
    free(large);
  }
  return 3;
}
