// Package system simulates what an operating system gives an allocator: a
// break that moves up from the bottom of the arena, and mappings that are
// handed out from its top.
//
//	0     0x10000         break           floor                       end
//	| never | sbrk space -> |    unused     | mapping | hole | mapping |
//
// It trusts its one caller: sizes of mappings are whole pages, and only what
// was mapped is unmapped.
package system

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/chunk"
)

// PageSize is the unit of mappings.
const PageSize = 4096

// System hands out the memory of one arena.
type System struct {
	Arena
	// SkipPayloads makes Zero and Copy do nothing. No allocator needs them for its tags.
	SkipPayloads bool

	brk   uint64
	floor uint64 // the lowest mapped page, or the arena's end
	holes holes  // the unmapped runs above floor
	room  uint64 // bytes that the limit still allows
	mem   *chunk.Memory

	// hostError is why the real machine had no memory for the latest request
	// that the simulated one had room for.
	hostError error
}

// New returns a system that has handed out nothing yet, and will hand out no more
// than limit bytes at a time, unless that is 0. It makes mem the arena's words.
func New(arena Arena, limit uint64, mem *chunk.Memory, layout chunk.Layout) System {
	*mem = chunk.NewMemory(arena.Bytes, layout)
	mem.SetGap(arena.gap)
	return System{Arena: arena, brk: chunk.Reserved, floor: arena.size, room: cmp.Or(limit, arena.size), mem: mem}
}

// Clone returns a system in the same state over memory, which holds a copy of the
// arena already, or over a new copy if that is nil. It makes mem the words of that.
func (s *System) Clone(memory []byte, mem *chunk.Memory) (System, error) {
	if s.Closed() {
		return System{}, ErrClosed
	}
	if memory != nil && uint64(len(memory)) < s.size {
		return System{}, fmt.Errorf("%d bytes cannot hold an arena of %d", len(memory), s.size)
	}
	arena, err := NewArena(s.size, memory, s.discard)
	if err != nil {
		return System{}, err
	}
	twin := New(arena, 0, mem, s.mem.Layout)
	twin.brk, twin.floor, twin.room, twin.SkipPayloads = s.brk, s.floor, s.room, s.SkipPayloads
	for hole := s.holes.before(s.size); hole.size() != 0; hole = s.holes.before(hole.start) {
		twin.holes.add(hole)
	}
	if memory != nil {
		return twin, nil
	} else if !twin.hostHas(s.brk, s.floor) {
		return System{}, errors.Join(twin.hostError, twin.release())
	}
	copyUsed(mem.Bytes(0, s.brk), s.mem.Bytes(0, s.brk))
	if floor, size := chunk.Addr(s.floor), s.size-s.floor; size > 0 {
		copyUsed(mem.Bytes(floor, size), s.mem.Bytes(floor, size))
	}
	return twin, nil
}

// Close gives the arena back to the host.
func (s *System) Close() error {
	arena := s.Arena
	*s = System{}
	return arena.release()
}

// Closed reports whether the arena is gone.
func (s *System) Closed() bool { return s.mem == nil }

// hostHas reports whether the host has memory for a break and a floor, and commits it.
func (s *System) hostHas(brk, floor uint64) bool {
	if chunk.Sparse {
		s.hostError = s.commit(brk, floor)
		s.mem.SetGap(s.gap)
	}
	return s.hostError == nil
}

// Break returns the current break.
func (s *System) Break() chunk.Addr { return chunk.Addr(s.brk) }

// Sbrk moves the break up and returns where it was, or 0 if there is no room.
func (s *System) Sbrk(size uint64) chunk.Addr {
	if size > min(s.floor-s.brk, s.room) || !s.hostHas(s.brk+size, s.floor) {
		return 0
	}
	s.brk, s.room = s.brk+size, s.room-size
	s.anticipate(s.brk, size)
	return chunk.Addr(s.brk - size)
}

// LowerBreak moves the break down.
func (s *System) LowerBreak(size uint64) { s.brk, s.room = s.brk-size, s.room+size }

// Mmap maps zeroed pages at the top of the highest free run that is long
// enough. It returns 0 if there is none.
func (s *System) Mmap(size uint64) chunk.Addr {
	if size > s.room {
		return 0
	}
	var start uint64
	if hole, ok := s.holes.highest(size); ok {
		start = hole.end - size
		s.holes.remove(hole)
		s.holes.add(run{hole.start, start})
	} else if size <= s.floor-chunk.RoundUp(s.brk, PageSize) && s.hostHas(s.brk, s.floor-size) {
		s.floor -= size
		start = s.floor
	} else {
		return 0
	}
	s.room -= size
	s.Zero(chunk.Addr(start), size)
	return chunk.Addr(start)
}

// Munmap frees mapped pages, and joins them to the free pages around them.
func (s *System) Munmap(base chunk.Addr, size uint64) {
	s.room += size
	if s.discard != nil && size >= bulkZero {
		s.Zero(base, size) // so that the real machine gets the pages back too
	}
	freed := run{uint64(base), uint64(base) + size}
	if above := s.holes.before(freed.end + 1); above.start == freed.end {
		s.holes.remove(above)
		freed.end = above.end
	}
	if below := s.holes.before(freed.start); below.end == freed.start {
		s.holes.remove(below)
		freed.start = below.start
	}
	if freed.start == s.floor {
		s.floor = freed.end
	} else {
		s.holes.add(freed)
	}
}

// Mremap resizes a mapping, in place if it can. It returns where the mapping
// now is, or 0 if there is no room.
func (s *System) Mremap(base chunk.Addr, oldSize, newSize uint64) chunk.Addr {
	if newSize <= oldSize {
		if newSize < oldSize {
			s.Munmap(base+chunk.Addr(newSize), oldSize-newSize)
		}
		return base
	}
	end, more := uint64(base)+oldSize, newSize-oldSize
	if more > s.room {
		return 0
	}
	if above := s.holes.before(end + 1); above.start == end && above.size() >= more {
		s.holes.remove(above)
		s.holes.add(run{end + more, above.end})
		s.room -= more
		s.Zero(chunk.Addr(end), more)
		return base
	}
	s.room += oldSize // a real mremap moves the pages, and never holds both copies
	moved := s.Mmap(newSize)
	if moved != 0 {
		s.Copy(moved, base, oldSize)
		s.Munmap(base, oldSize)
	}
	s.room -= oldSize
	return moved
}

// Window returns the size bytes at a, if all of them have been handed out.
func (s *System) Window(a chunk.Addr, size uint64) ([]byte, error) {
	switch {
	case s.Owns(a, size):
		return s.mem.Bytes(a, size), nil
	case s.Closed():
		return nil, ErrClosed
	}
	return nil, fmt.Errorf("%w: %d bytes at %v", ErrUnmapped, size, a)
}

// Owns reports whether all size bytes at a have been handed out.
func (s *System) Owns(a chunk.Addr, size uint64) bool {
	start := uint64(a)
	end := start + size
	if start < chunk.Reserved || end < start {
		return false
	}
	return end <= s.brk || s.ownsAboveBreak(max(start, s.brk), end)
}

func (s *System) ownsAboveBreak(start, end uint64) bool {
	return start >= s.floor && end <= s.size && s.holes.before(end).end <= start
}
