/* Plays a workload on C's malloc, for the benchmarks in this module.
 *
 *     driver FILE SLOTS SETUP LAP CALLS
 *
 * FILE holds SETUP calls and then a lap of LAP calls. The driver plays both and
 * writes a byte. Once it has read a byte, or the end of its input, it plays
 * CALLS more and writes another. The benchmark times what lies between.
 *
 * Compile it with -fno-builtin, so that no call is optimized away. */
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As in package workload. */
enum { MALLOC, FREE, REALLOC, CALLOC, MEMALIGN };
struct call {
    uint64_t size;
    uint32_t slot;
    uint8_t op, shift;
    uint16_t unused;
};

static void require(int condition, const char *what) {
    if (!condition) {
        perror(what);
        _exit(2);
    }
}

static void play(void **slots, const struct call *calls, size_t count) {
    for (const struct call *c = calls; c < calls + count; c++) {
        void **p = &slots[c->slot];
        if (c->op == MALLOC) {
            *p = malloc(c->size);
        } else if (c->op == FREE) {
            free(*p);
            continue;
        } else if (c->op == REALLOC) {
            *p = realloc(*p, c->size);
        } else if (c->op == CALLOC) {
            *p = calloc(1, c->size);
        } else {
            *p = memalign((size_t)1 << c->shift, c->size);
        }
        require(*p != NULL, "allocating");
    }
}

int main(int argc, char **argv) {
    require(argc == 6, "usage: driver FILE SLOTS SETUP LAP CALLS");
    size_t setup = atoll(argv[3]), lap = atoll(argv[4]);
    void **slots = calloc(atoll(argv[2]), sizeof *slots);
    struct call *calls = calloc(setup + lap, sizeof *calls);
    FILE *file = fopen(argv[1], "rb");
    require(slots && calls && file && fread(calls, sizeof *calls, setup + lap, file) == setup + lap, argv[1]);

    char signal = '.';
    play(slots, calls, setup + lap);
    require(write(1, &signal, 1) == 1 && read(0, &signal, 1) >= 0, "signalling");
    for (long long left = atoll(argv[5]); left > 0; left -= lap)
        play(slots, calls + setup, (size_t)left < lap ? (size_t)left : lap);
    require(write(1, &signal, 1) == 1, "signalling");
    _exit(0); /* without a checker's search for leaks */
}
