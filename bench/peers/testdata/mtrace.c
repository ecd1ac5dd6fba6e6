/* Preloaded into a program, this turns on glibc's log of its calls. */
#include <mcheck.h>

__attribute__((constructor)) static void start(void) { mtrace(); }
