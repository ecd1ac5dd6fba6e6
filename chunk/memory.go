package chunk

import "unsafe"

// Memory reads and writes the arena in words.
//
// Anything may have been written to the arena, so a link or a size that comes
// out of it is checked once, where it is read, with [Memory.Holds] or
// [Memory.Fits]. From then on every field of that chunk is safe to touch.
type Memory struct {
	Layout
	limit Chunk // every chunk below this has all its fields in the arena

	// The arena as words. Only the slice for the right size has any length, so
	// one comparison both picks the size and checks the bounds.
	words32 []uint32
	words64 []uint64
	// The same, but empty while onSet is set. That comparison then also sends
	// each write to it, and costs nothing more when there is none.
	quiet32 []uint32
	quiet64 []uint64

	onSet func(c Chunk, f Field, value uint64)
	bytes []byte
	gap   Gap
}

// NewMemory returns the words of arena, which must be longer than [Reserved].
// They are in the host's byte order.
func NewMemory(arena []byte, layout Layout) Memory {
	m := Memory{Layout: layout, bytes: arena}
	// This is safe: the words cover no more than the bytes do, hold no pointers,
	// and are indexed under Go's own bounds checks.
	if start := unsafe.Pointer(&arena[0]); layout.Word == 4 {
		m.words32 = unsafe.Slice((*uint32)(start), len(arena)/4)
	} else {
		m.words64 = unsafe.Slice((*uint64)(start), len(arena)/8)
	}
	m.SetGap(Gap{})
	m.OnSet(nil)
	return m
}

// OnSet has f called before each later [Memory.Set], unless f is nil.
func (m *Memory) OnSet(f func(c Chunk, f Field, value uint64)) {
	m.onSet, m.quiet32, m.quiet64 = f, nil, nil
	if f == nil {
		m.quiet32, m.quiet64 = m.words32, m.words64
	}
}

// Holds reports whether every field of c lies inside the arena.
func (m *Memory) Holds(c Chunk) bool {
	if Sparse {
		return c < m.limitNear(c)
	}
	return c < m.limit
}

// Fits reports whether a chunk at c, which the arena holds, can have this
// size: it is no less than the minimum, and the arena holds the next chunk.
func (m *Memory) Fits(c Chunk, size uint64) bool {
	if Sparse {
		return size >= m.MinSize && size < uint64(m.limitNear(c)-c)
	}
	return size >= m.MinSize && size < uint64(m.limit-c)
}

// Get returns one word of c.
func (m *Memory) Get(c Chunk, f Field) uint64 {
	if Sparse {
		c = m.gap.offset(c)
	}
	if i := c/4 + Chunk(f); i < Chunk(len(m.words32)) {
		return uint64(m.words32[i])
	}
	return m.words64[c/8+Chunk(f)]
}

// Link returns a word of c that holds a chunk's address.
func (m *Memory) Link(c Chunk, f Field) Chunk { return Chunk(m.Get(c, f)) }

// Set writes one word of c. dlmalloc writes every tag and link here.
func (m *Memory) Set(c Chunk, f Field, value uint64) {
	if Sparse {
		m.setSlowly(c, f, value)
	} else if i := c/4 + Chunk(f); i < Chunk(len(m.quiet32)) {
		m.quiet32[i] = uint32(value)
	} else if i = c/8 + Chunk(f); i < Chunk(len(m.quiet64)) {
		m.quiet64[i] = value
	} else {
		call((*Memory).setSlowly, m, c, f, value)
	}
}

// call calls a parameter, which Go's inliner counts as cheap. A direct call
// would make Set too costly to inline.
func call(set func(*Memory, Chunk, Field, uint64), m *Memory, c Chunk, f Field, value uint64) {
	set(m, c, f, value)
}

func (m *Memory) setSlowly(c Chunk, f Field, value uint64) {
	if m.onSet != nil {
		m.onSet(c, f, value)
	}
	m.Store(m.FieldAddr(c, f), value)
}

// Load returns the word at a, which must be in the arena.
func (m *Memory) Load(a Addr) uint64 { return m.Get(Chunk(a), 0) }

// Store writes the word at a, which must be in the arena, and tells nobody.
func (m *Memory) Store(a Addr, value uint64) {
	if Sparse {
		a = Addr(m.gap.offset(Chunk(a)))
	}
	if m.Word == 4 {
		m.words32[a/4] = uint32(value)
	} else {
		m.words64[a/8] = value
	}
}

// Peek is Load for any address. It reports false for one outside the arena.
func (m *Memory) Peek(a Addr) (uint64, bool) {
	if end := Addr(m.limitNear(Chunk(a))) + Addr(m.fieldBytes()-1); m.bytes == nil || a >= end || end-a < Addr(m.Word) {
		return 0, false
	}
	return m.Load(a), true
}

// Bytes returns the size bytes at a, which must be in the arena.
func (m *Memory) Bytes(a Addr, size uint64) []byte {
	if Sparse {
		a = Addr(m.gap.offset(Chunk(a)))
	}
	return m.bytes[a:][:size:size]
}
