# 82,500 calls: fill the heap, and then free every other block in a scattered order.
blocks = [malloc(8 + i * 7919 % 900) for i in range(55000)]
for i in range(27500):
    free(blocks[i * 7919 % 27500 * 2])
