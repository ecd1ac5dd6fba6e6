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
//
// The textbook's allocators share [Memory], [Layout] and the types of addresses.
// What they call a block is a [Chunk] here, and starts at its header.
package chunk

import (
	"fmt"
	"io"
	"strconv"
)

// Addr is an address as the heap's user sees it: an offset into the arena.
// Zero is NULL.
type Addr uint64

// String returns the address in hexadecimal.
func (a Addr) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// Format makes %x, %d and the like print the number, and not its text.
func (a Addr) Format(f fmt.State, verb rune) {
	if _, padded := f.Width(); verb == 'v' && !padded && !f.Flag('#') { // the usual case, at a third of the cost
		_, _ = io.WriteString(f, a.String())
	} else if verb == 's' || verb == 'q' || verb == 'v' && !f.Flag('#') {
		fmt.Fprintf(f, fmt.FormatString(f, verb), a.String())
	} else {
		fmt.Fprintf(f, fmt.FormatString(f, verb), uint64(a))
	}
}

// Chunk is the address of a chunk's first word, a little below its payload.
// Zero is no chunk.
type Chunk uint64

// String returns the address in hexadecimal.
func (c Chunk) String() string { return Addr(c).String() }

// Format is [Addr.Format].
func (c Chunk) Format(f fmt.State, verb rune) { Addr(c).Format(f, verb) }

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
func (s Span) Next() Chunk { return s.Chunk + Chunk(s.Size) }

// Split returns the first size bytes of s, and the rest. A call of Plus here would
// make the allocator's own split too costly to inline.
func (s Span) Split(size uint64) (low, high Span) {
	return Span{s.Chunk, size}, Span{s.Chunk + Chunk(size), s.Size - size}
}

// Field is a word of a chunk.
type Field uint8

// The words of dlmalloc's chunks, counted from the start. Only free chunks have
// Fd and Bk, and only those in a tree bin have the rest.
const (
	PrevFoot Field = iota // size of the chunk before, while that one is free
	Head                  // size and flags
	Fd                    // forward link of a ring
	Bk                    // backward link of a ring
	Left                  // child[0]: sizes whose tested bit is 0
	Right                 // child[1]: sizes whose tested bit is 1
	Parent                // the node above; 0 in a ring mate
	Index                 // number of the tree bin
)

// The words of the textbook's blocks. Only that allocator can tell where they are.
const (
	BlockHeader Field = Index + 1 + iota
	BlockFooter
	NextFree
	PreviousFree
)

// AnyField is a word of an allocator that does not say what its words are for.
const AnyField = PreviousFree + 1

// IsLink reports whether the field is one that a bin or a free list keeps.
func (f Field) IsLink() bool { return f >= Fd && f <= Index || f == NextFree || f == PreviousFree }

// String returns the allocator's name for the field.
func (f Field) String() string {
	return [...]string{
		"prev_foot", "head", "fd", "bk", "child[0]", "child[1]", "parent", "index", "header", "footer", "next", "prev", "word",
	}[f]
}
