package chunk

import "unsafe"

// This file has the only loads and stores that Go does not check. They are safe
// because every chunk that reaches them has passed [Memory.Holds] or [Memory.Fits],
// or comes from the state of an allocator that is not closed. A [Sparse] build checks
// each one, and the tests and the fuzzers run under that too.

// Words is a [Memory] as dlmalloc uses it within one call. In a plain [Mode], each
// Get and Set compiles to one load or store.
type Words struct {
	*Memory
	start unsafe.Pointer
	bits  int // 32 or 64 in a plain mode; else 0
}

// Words returns m's words. Bits is what [Memory.PlainBits] returns, given as a
// constant so that the compiler can use it, or 0, which is right for any memory.
func (m *Memory) Words(bits int) Words {
	if bits == 0 {
		bits = m.PlainBits()
	}
	return Words{m, m.start, bits}
}

// Link returns one word of c, which the arena must hold, as a chunk's address. The
// field must be one of dlmalloc's. For any other word there is [Memory.Peek].
func (w Words) Link(c Chunk, f Field) Chunk {
	if Sparse {
		return Chunk(w.Load(w.FieldAddr(c, f)))
	}
	if w.bits == 32 || w.bits == 0 && w.Word == 4 {
		return Chunk(*(*uint32)(unsafe.Add(w.start, c+4*Chunk(f))))
	}
	return *(*Chunk)(unsafe.Add(w.start, c+8*Chunk(f)))
}

// Head returns the head of c. It repeats Link, since heads are read most and each level
// of inlining costs an instruction.
func (w Words) Head(c Chunk) Tag {
	if Sparse {
		return Tag(w.Link(c, Head))
	}
	if w.bits == 32 || w.bits == 0 && w.Word == 4 {
		return Tag(*(*uint32)(unsafe.Add(w.start, c+4*Chunk(Head))))
	}
	return *(*Tag)(unsafe.Add(w.start, c+8*Chunk(Head)))
}

// Get is Link for a word that holds a number.
func (w Words) Get(c Chunk, f Field) uint64 { return uint64(w.Link(c, f)) }

// Link is [Words.Link].
func (m *Memory) Link(c Chunk, f Field) Chunk { return Words{m, m.start, 0}.Link(c, f) }

// Get is [Words.Get].
func (m *Memory) Get(c Chunk, f Field) uint64 { return uint64(Words{m, m.start, 0}.Link(c, f)) }

// Set writes one word of c, which the arena must hold. dlmalloc writes every tag
// and link here.
func (w Words) Set(c Chunk, f Field, value uint64) {
	if Sparse {
		w.Memory.Set(c, f, value)
		return
	}
	switch w.bits {
	case 32:
		*(*uint32)(unsafe.Add(w.start, c+4*Chunk(f))) = uint32(value)
	case 64:
		*(*uint64)(unsafe.Add(w.start, c+8*Chunk(f))) = value
	default:
		call((*Memory).Set, w.Memory, c, f, value)
	}
}

// call calls a parameter, which Go's inliner counts as cheap. A direct call
// would make Set too costly to inline.
func call(set func(*Memory, Chunk, Field, uint64), m *Memory, c Chunk, f Field, value uint64) {
	set(m, c, f, value)
}
