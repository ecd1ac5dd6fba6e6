/* Things that could upset the transport. The first argument picks one. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile shared[16];

/* Threads pass blocks to each other, so that addresses change hands quickly. */
static void *trade(void *seed) {
  unsigned state = (size_t)seed;
  for (int i = 0; i < 50000; i++) {
    void *mine = realloc(malloc(1100 + rand_r(&state) % 900), 1100 + rand_r(&state) % 2000);
    free(__atomic_exchange_n(&shared[i % 16], mine, __ATOMIC_ACQ_REL));
  }
  return 0;
}

static ssize_t write_through(void *cookie, const char *text, size_t size) { return write(1, text, size); }

int main(int argc, char **argv) {
  const char *habit = argv[1];
  char *first = malloc(11);

  if (!strcmp(habit, "threads")) {
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) pthread_create(&threads[i], 0, trade, (void *)i);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
  } else if (!strcmp(habit, "quick-exit")) {
    puts("hello");
    fflush(stdout);
    quick_exit(0);
  } else if (!strcmp(habit, "daemon")) {
    puts("hello");
    daemon(1, 0);
  } else if (!strcmp(habit, "cookie")) {
    fputs("written\n", fopencookie(0, "w", (cookie_io_functions_t){.write = write_through}));
  } else if (!strcmp(habit, "bad-realloc")) {
    close(2);
    first = realloc(first + 1, 50);
  }
}
