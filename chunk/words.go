package chunk

import "unsafe"

// This file has the only loads and stores that Go does not check. They are safe
// because every chunk that reaches them has passed [Memory.Holds] or [Memory.Fits],
// or comes from the state of an allocator that is not closed. A [Sparse] build checks
// each one, and the tests and the fuzzers run under that too.

// Get returns one word of c, which the arena must hold. The field must be one of
// dlmalloc's. For any other word there is [Memory.Peek].
func (m *Memory) Get(c Chunk, f Field) uint64 {
	if Sparse {
		return m.Load(m.FieldAddr(c, f))
	}
	if m.Word == 4 {
		return uint64(*(*uint32)(unsafe.Add(m.start, c+4*Chunk(f))))
	}
	return *(*uint64)(unsafe.Add(m.start, c+8*Chunk(f)))
}

// Set writes one word of c, which the arena must hold. dlmalloc writes every tag
// and link here.
func (m *Memory) Set(c Chunk, f Field, value uint64) {
	switch m.directWord {
	case 4:
		*(*uint32)(unsafe.Add(m.start, c+4*Chunk(f))) = uint32(value)
	case 8:
		*(*uint64)(unsafe.Add(m.start, c+8*Chunk(f))) = value
	default:
		call((*Memory).setSlowly, m, c, f, value)
	}
}

// call calls a parameter, which Go's inliner counts as cheap. A direct call
// would make Set too costly to inline.
func call(set func(*Memory, Chunk, Field, uint64), m *Memory, c Chunk, f Field, value uint64) {
	set(m, c, f, value)
}
