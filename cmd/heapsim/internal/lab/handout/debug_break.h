/* There is no debugger to stop in. */
#define breakpoint() ((void)0)
