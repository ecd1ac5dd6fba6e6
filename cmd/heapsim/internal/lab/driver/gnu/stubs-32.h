/* The system's headers serve 32-bit code too, but for this list of missing functions. */
