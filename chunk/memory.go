package chunk

import (
	"encoding/binary"
	"unsafe"
)

// Memory reads and writes the arena in words.
//
// Anything may have been written to the arena, so a link or a size that comes
// out of it is checked once, where it is read, with [Memory.Holds] or
// [Memory.Fits]. From then on every field of that chunk is safe to touch.
type Memory struct {
	Layout
	limit Chunk // every chunk below this has all its fields in the arena

	start     unsafe.Pointer // of the arena
	plainBits int            // of a word; 0 while someone observes, and once the arena is gone

	onSet func(c Chunk, f Field, value uint64)
	bytes []byte
	gap   Gap
}

// NewMemory returns the words of arena, which must be longer than [Reserved].
// They are little-endian, as the host must be.
func NewMemory(arena []byte, layout Layout) Memory {
	m := Memory{Layout: layout, bytes: arena, start: unsafe.Pointer(&arena[0])}
	m.SetGap(Gap{})
	m.OnSet(nil)
	return m
}

// OnSet has f called before each later Set, unless f is nil.
func (m *Memory) OnSet(f func(c Chunk, f Field, value uint64)) {
	if m.onSet, m.plainBits = f, 0; f == nil && m.bytes != nil {
		m.plainBits = 8 * int(m.Word)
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

// Set is [Words.Set] for any mode. It panics if the word is outside the arena.
func (m *Memory) Set(c Chunk, f Field, value uint64) {
	if m.onSet != nil {
		m.onSet(c, f, value)
	}
	m.Store(m.FieldAddr(c, f), value)
}

// Load returns the word at a, which must be in the arena.
func (m *Memory) Load(a Addr) uint64 {
	if Sparse {
		a = Addr(m.gap.offset(Chunk(a)))
	}
	if m.Word == 4 {
		return uint64(binary.LittleEndian.Uint32(m.bytes[a : a+4 : a+4]))
	}
	return binary.LittleEndian.Uint64(m.bytes[a : a+8 : a+8])
}

// Store writes the word at a, which must be in the arena, and tells nobody.
func (m *Memory) Store(a Addr, value uint64) {
	if m.Word == 4 {
		binary.LittleEndian.PutUint32(m.Bytes(a, 4), uint32(value))
	} else {
		binary.LittleEndian.PutUint64(m.Bytes(a, 8), value)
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
	return m.bytes[a : a+Addr(size) : a+Addr(size)]
}
