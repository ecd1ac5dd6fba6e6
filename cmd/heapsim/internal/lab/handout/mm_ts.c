/* Virginia Tech's allocators include this file to take a lock. The driver has one thread. */
