# A header tells free how big a block is
heap(allocator="implicit", tags="header", guard=0, fill=False)

def word(p):
    return sum([byte << 8 * i for i, byte in enumerate(peek(p, 4).elems())])

print("""## The problem

free(p) is given no size, yet it releases the right number of bytes. A later
malloc finds those bytes again. How?

This course starts with the simplest allocator that can do that, and mends one
flaw at a time until it arrives at a real one. The first eight lessons follow
section 9.9 of CS:APP (Computer Systems: A Programmer's Perspective), and use
its terms. Every address and value comes from an allocator that runs as you
read.

The machine is the book's: a word is 4 bytes, and malloc returns multiples of
8, so that any type can be stored there. That is double-word alignment.

Lines that start with Q are questions. Work each one out before you go on.""")

print("""
## The header

The heap is a row of blocks, each allocated or free. The bytes that you asked
for are a block's payload. The word just before them is its header.

    | header | payload             | padding | header | payload ...
             ^
             malloc returns this address

The header holds the size of the WHOLE block: header, payload and padding. The
padding makes that a multiple of 8, so the size's low three bits are always 0.
Bit 0 is put to use: it is 1 while the block is allocated.

?? What is in the header of p = malloc(20), in hexadecimal?""")
p = malloc(20)
print("""
20 + 4 is 24, which needs no padding. 24 is 0x18, and bit 0 makes it 0x19. The
book writes that as 24/1. Here are the block's words, and the next header. Each
row has an address, and then the four bytes there, the lowest byte first:
""")
hexdump(p)
expect(word(p - 4) == 0x19 and p % 8 == 0)
free(p)

print("""
## Practice problem 9.6

The rule again: add 4 for the header, round up to a multiple of 8, set bit 0.

?? What are the block size and the header for each of malloc(1), malloc(5),
malloc(12) and malloc(13)?""")
a = malloc(1)
b = malloc(5)
c = malloc(12)
d = malloc(13)
expect([word(q - 4) for q in [a, b, c, d]] == [0x9, 0x11, 0x11, 0x19])
print("""
    call             + header   block size   header
    a = malloc(1)        5           8        0x9
    b = malloc(5)        9          16        0x11
    c = malloc(12)      16          16        0x11
    d = malloc(13)      17          24        0x19

c fills its block exactly, so one byte more costs d eight. What a block holds
beyond its payload is waste, and is called internal fragmentation.""")

print("""
## The implicit free list

Here is the whole heap, which the allocator got from the system call sbrk. A
block is listed by the address of its header:
""")
dump()
print("""
The prologue and the epilogue only mark the two ends. They count as allocated.

?? You are at b's header, and may read only the heap. How do you find c's?""")
expect(b - 4 == 0x10014 and b + (word(b - 4) & ~7) == c and c - 4 == 0x10024)
print("""
Clear the low bits of 0x11 to get the size, 16, and add it: 0x10014 + 16 is
0x10024. So the sizes link all blocks, and the free ones among them, with no
pointers at all. That is called an implicit free list.""")

print("""
## free

We store "hi!" in b, whose header is 0x11, and then call free(b).

?? How many words of the heap must free change?""")
strcpy(b, "hi!")
free(b)
expect(word(b - 4) == 0x10 and peek(b, 4) == b"hi!\x00")
print("""
One. It steps back a word from the pointer, and clears bit 0: 0x11 becomes 0x10.
The payload still says "hi!", but the block is no longer yours.
""")
hexdump(b)
free(d)
free(c)
free(a)

print("""
## To remember

  - The header is the word before the pointer. It holds the block's size, and in
    bit 0 whether the block is allocated.
  - A block's size counts its header and its padding.
  - A block's address plus its size is the next block's address.

Next: heapsim lesson fits""")
