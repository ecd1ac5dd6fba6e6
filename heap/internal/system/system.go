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

import "github.com/heapsim/heapsim/chunk"

// PageSize is the unit of mappings.
const PageSize = 4096

// System hands out the memory of one arena.
type System struct {
	Arena
	brk   uint64
	floor uint64 // the lowest mapped page, or the arena's end
	holes holes  // the unmapped runs above floor
}

// New returns a system that has handed out nothing yet.
func New(arena Arena) System {
	return System{Arena: arena, brk: chunk.Reserved, floor: uint64(len(arena.Bytes))}
}

// Break returns the current break.
func (s *System) Break() chunk.Addr { return chunk.Addr(s.brk) }

// Sbrk moves the break up and returns where it was, or 0 if there is no room.
func (s *System) Sbrk(size uint64) chunk.Addr {
	if size > s.floor-s.brk {
		return 0
	}
	s.brk += size
	s.anticipate(s.brk, size)
	return chunk.Addr(s.brk - size)
}

// LowerBreak moves the break down.
func (s *System) LowerBreak(size uint64) { s.brk -= size }

// Mmap maps zeroed pages at the top of the highest free run that is long
// enough. It returns 0 if there is none.
func (s *System) Mmap(size uint64) chunk.Addr {
	var start uint64
	if hole, ok := s.holes.highest(size); ok {
		start = hole.end - size
		s.holes.remove(hole)
		s.holes.add(run{hole.start, start})
	} else if size <= s.floor-chunk.RoundUp(s.brk, PageSize) {
		s.floor -= size
		start = s.floor
	} else {
		return 0
	}
	s.Zero(chunk.Addr(start), size)
	return chunk.Addr(start)
}

// Munmap frees mapped pages, and joins them to the free pages around them.
func (s *System) Munmap(base chunk.Addr, size uint64) {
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
	if above := s.holes.before(end + 1); above.start == end && above.size() >= more {
		s.holes.remove(above)
		s.holes.add(run{end + more, above.end})
		s.Zero(chunk.Addr(end), more)
		return base
	}
	moved := s.Mmap(newSize)
	if moved != 0 {
		s.Copy(moved, base, oldSize)
		s.Munmap(base, oldSize)
	}
	return moved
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
	return start >= s.floor && end <= uint64(len(s.Bytes)) && s.holes.before(end).end <= start
}
