# A short tour. Change anything, and run it again.
heap(guard=0)  # no guard bytes, so that every address is the real allocator's

a = malloc(600)
b = malloc(40)
c = malloc(40)

print("Each call can explain itself.\n")
explain()
free(a)
d = malloc(20)
explain(0)

print("\nThe heap, in address order:\n")
dump()

print("\nNow b merges with the free chunk before it.\n")
explain()
free(b)
explain(0)

print("\nThe tracker knows what is still live, and where it came from:\n")
leaks()
free(c)
free(d)
print("Next: `heapsim lesson` is a course, and `heapsim repl` a prompt.")
