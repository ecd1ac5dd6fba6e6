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
	// The same, but empty while there is an observer. That comparison then also
	// sends each write to it, and costs nothing more when there is none.
	quiet32 []uint32
	quiet64 []uint64

	observer Observer
}

// NewMemory returns the words of arena, which must be longer than [Reserved].
// They are in the host's byte order.
func NewMemory(arena []byte, layout Layout) Memory {
	m := Memory{Layout: layout, limit: Chunk(uint64(len(arena)) - uint64(fieldCount)*layout.Word + 1)}
	// This is safe: the words cover no more than the bytes do, hold no pointers,
	// and are indexed under Go's own bounds checks.
	if start := unsafe.Pointer(&arena[0]); layout.Word == 4 {
		m.words32 = unsafe.Slice((*uint32)(start), len(arena)/4)
	} else {
		m.words64 = unsafe.Slice((*uint64)(start), len(arena)/8)
	}
	m.Observe(nil)
	return m
}

// Holds reports whether every field of c lies inside the arena.
func (m *Memory) Holds(c Chunk) bool { return c < m.limit }

// Fits reports whether a chunk at c, which the arena holds, can have this
// size: it is no less than the minimum, and the arena holds the next chunk.
func (m *Memory) Fits(c Chunk, size uint64) bool {
	return size >= m.MinSize && size < uint64(m.limit-c)
}

// Get returns one word of c.
func (m *Memory) Get(c Chunk, f Field) uint64 {
	if i := c/4 + Chunk(f); i < Chunk(len(m.words32)) {
		return uint64(m.words32[i])
	}
	return m.words64[c/8+Chunk(f)]
}

// Link returns a word of c that holds a chunk's address.
func (m *Memory) Link(c Chunk, f Field) Chunk { return Chunk(m.Get(c, f)) }

// Set writes one word of c. Every tag and link is written here.
func (m *Memory) Set(c Chunk, f Field, value uint64) {
	if i := c/4 + Chunk(f); i < Chunk(len(m.quiet32)) {
		m.quiet32[i] = uint32(value)
	} else if i = c/8 + Chunk(f); i < Chunk(len(m.quiet64)) {
		m.quiet64[i] = value
	} else {
		aside((*Memory).setObserved, m, c, f, value)
	}
}

// aside calls set. Go's inliner counts a call of a parameter as cheap, so this
// is what lets it inline Set.
func aside(set func(*Memory, Chunk, Field, uint64), m *Memory, c Chunk, f Field, value uint64) {
	set(m, c, f, value)
}

func (m *Memory) setObserved(c Chunk, f Field, value uint64) {
	m.observer(Wrote{Chunk: c, Field: f, Old: m.Get(c, f), New: value})
	if m.Word == 4 {
		m.words32[c/4+Chunk(f)] = uint32(value)
	} else {
		m.words64[c/8+Chunk(f)] = value
	}
}
