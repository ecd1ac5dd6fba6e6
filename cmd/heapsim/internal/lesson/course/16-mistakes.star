# Leaks, double frees and stale pointers
# This lesson makes mistakes on purpose, so "heapsim run" reports them.
heap(guard=0)

print("""## The tracker

This lesson makes mistakes on purpose.

The allocator knows only its tags, and trusts the program. So heapsim puts a
tracker in front of it, as valgrind does. The tracker keeps a record of each
block, outside the heap: a number, the size, and the line that made it. What it
catches is called a finding.""")

print("""
## A leak

A leak is a block that is never freed. Here the only pointer to one is lost:

    name = strdup("Ada")
    name = strdup("Grace")

To the allocator both are simply live. leaks() asks the tracker:
""")
name = strdup("Ada")
name = strdup("Grace")
leaks()
expect([block.reach for block in leaks()] == ["lost", "reachable"])
free(name)

print("""The block of "Grace" could still be freed. That of "Ada" never can.""")

print("""
## A double free

    a = malloc(20);  free(a);  b = malloc(20)
""")
a = malloc(20)
free(a)
b = malloc(20)
expect(a == b, "the address was used again")
print("""b got the chunk that a had: both are %s.

?? Now we call free(a) again. Can the allocator tell that this is a mistake?""" % hex(b))
print()
explain(1)
free(a)
explain(0)
expect(len(leaks()) == 2, "b is still live")
print("""
No: the tags at that address are those of a sound, live chunk. In C, this free
would quietly release b, and the next malloc would hand b's bytes to someone
else. The tracker knows which block each pointer came from, so it is not fooled.""")

print("""
## Use after free

Writing through the stale pointer is the same mistake. The tracker reports the
write but lets it happen, so that you can see the harm. b holds "mine".

?? What does b hold after strcpy(a, "oops")?""")
strcpy(b, "mine")
print()
explain(1)
strcpy(a, "oops")
explain(0)
expect(read(b, 4) == b"oops")
print("""
Now b holds "%s", and no line that mentions b is to blame.""" % str(read(b, 4)))
free(b)

print("""
## To remember

  - free does not change the pointer, and seldom the bytes. A stale pointer
    seems to work until its address is used again.
  - "heapsim run FILE" ends with a report of every finding and its lines.

Next: heapsim lesson overrun""")
