package chunk

import "encoding/binary"

// Memory reads and writes the arena in little-endian words.
//
// Anything may have been written to the arena, so a link or a size that comes
// out of it is checked once, where it is read, with [Memory.Holds] or
// [Memory.Fits]. From then on every field of that chunk is safe to touch.
type Memory struct {
	Layout
	bytes    []byte
	limit    Chunk // every chunk below this has all its fields in the arena
	wide     bool
	watching *watcher // nil unless observed
}

// NewMemory returns the words of arena, which must be longer than [Reserved].
func NewMemory(arena []byte, layout Layout) Memory {
	return Memory{
		Layout: layout,
		bytes:  arena,
		limit:  Chunk(uint64(len(arena)) - uint64(fieldCount)*layout.Word + 1),
		wide:   layout.Word == 8,
	}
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
	if m.wide {
		return binary.LittleEndian.Uint64(m.bytes[c+8*Chunk(f):])
	}
	return uint64(binary.LittleEndian.Uint32(m.bytes[c+4*Chunk(f):]))
}

// Set writes one word of c. Every tag and link is written here.
func (m *Memory) Set(c Chunk, f Field, value uint64) {
	if m.watching != nil {
		m.watching.writes = append(m.watching.writes, Wrote{c, f, m.Get(c, f), value})
	}
	if m.wide {
		binary.LittleEndian.PutUint64(m.bytes[c+8*Chunk(f):], value)
	} else {
		binary.LittleEndian.PutUint32(m.bytes[c+4*Chunk(f):], uint32(value))
	}
}

// Link returns a word of c that holds a chunk's address.
func (m *Memory) Link(c Chunk, f Field) Chunk { return Chunk(m.Get(c, f)) }
