# What malloc keeps beside your bytes
heap(guard=0)
explain(1)
a = malloc(20)
b = malloc(20)
expect(b - a == 24)
free(a)
free(b)
