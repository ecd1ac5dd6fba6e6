// Package chunk is the bytes of a dlmalloc heap: the words of the arena, the
// boundary tags made of them, and the arithmetic of sizes. It knows nothing
// of bins or of which chunk a request should get.
//
// A heap is a row of chunks. Each starts with two words, its tags:
//
//	            a live chunk                 a free chunk
//	chunk -> +----------------------+     +----------------------+
//	         | prev_foot            |     | prev_foot            |
//	         | head: size, flags    |     | head: size, flags    |
//	  ptr -> +----------------------+     +----------------------+
//	         | payload              |     | fd, bk               |
//	         |                      |     | left, right, parent, |
//	         |                      |     | index (256 and up)   |
//	 next -> | - - - - - - - - - -  |     +----------------------+
//	         | payload, still       |     | prev_foot: the size  |
//	         +----------------------+     +----------------------+
//	         | head: PINUSE set     |     | head: PINUSE clear   |
//
// Three rules make every neighbour reachable in one step:
//
//  1. The head holds the chunk's size, so the next chunk is at chunk + size.
//  2. Sizes are multiples of 8, which leaves the low bits for flags: CINUSE
//     says that this chunk is live, PINUSE that the one before it is.
//  3. A free chunk repeats its size in its foot, the next chunk's prev_foot.
//     So when PINUSE is clear, the chunk before is at chunk - prev_foot.
//
// Nobody needs the size of a live neighbour, so a live chunk uses its foot as
// payload and costs one word, not two.
package chunk

import "strconv"

// Addr is an address as the heap's user sees it: an offset into the arena.
// Zero is NULL.
type Addr uint64

// String returns the address in hexadecimal.
func (a Addr) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// Chunk is the address of a chunk's first word, two words below its payload.
// Zero is no chunk.
type Chunk uint64

// String returns the address in hexadecimal.
func (c Chunk) String() string { return Addr(c).String() }

// Plus returns the chunk that starts n bytes after c.
func (c Chunk) Plus(n uint64) Chunk { return c + Chunk(n) }

// Reserved is how many bytes at the start of the arena are never handed out.
// They hold NULL and the heads of the bins.
const Reserved = 0x10000

// Span is a chunk together with its size. The zero Span is no chunk.
type Span struct {
	Chunk Chunk
	Size  uint64
}

// Next returns the chunk that follows s.
func (s Span) Next() Chunk { return s.Chunk.Plus(s.Size) }

// Split returns the first size bytes of s, and the rest.
func (s Span) Split(size uint64) (low, high Span) {
	return Span{s.Chunk, size}, Span{s.Chunk.Plus(size), s.Size - size}
}

// Field is a word of a chunk, counted from its start.
type Field uint8

// The words of a chunk. Only free chunks have Fd and Bk, and only those in a
// tree bin have the rest.
const (
	PrevFoot Field = iota // size of the chunk before, while that one is free
	Head                  // size and flags
	Fd                    // forward link of a ring
	Bk                    // backward link of a ring
	Left                  // child[0]: sizes whose tested bit is 0
	Right                 // child[1]: sizes whose tested bit is 1
	Parent                // the node above; 0 in a ring mate
	Index                 // number of the tree bin
	fieldCount
)

// String returns dlmalloc's name for the field.
func (f Field) String() string {
	return [...]string{"prev_foot", "head", "fd", "bk", "child[0]", "child[1]", "parent", "index"}[f]
}
