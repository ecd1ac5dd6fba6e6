package trace

import (
	"iter"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/table"
)

// The addresses of at least this many of the latest frees keep their slots, so
// that a second free can be told from a wild one.
const rememberedFrees = 1 << 16

// slots gives each name in a trace, an id or an address, a small number.
//
// A slot is live, freed or spare. A freed slot keeps its name, and comes
// straight back if that is allocated again. When the list would otherwise
// outgrow the live blocks, the slots that were freed long ago become spare.
type slots struct {
	byName  index
	list    table.Of[slot]
	count   int   // of slots, with slot 0
	spare   int32 // the first of a chain, or 0
	live    int
	frees   uint64 // so far
	sweepAt int    // the count at which to look for old frees
	touched uint64 // keeps the compiler from dropping the loads of lookAhead
}

// A slot takes 16 bytes, since there may be millions.
type slot struct {
	name uint64 // in a spare slot, the next one
	// word has the flags and, above them, the size of a live block or the number
	// of the free that ended it.
	word uint64
}

const (
	liveFlag      = 1 << iota
	freedFlag     // with neither flag, the slot is spare
	inheritedFlag // a parent process allocated or freed it
	flagBits      = iota
)

func (s slot) isLive() bool      { return s.word&liveFlag != 0 }
func (s slot) isInherited() bool { return s.word&inheritedFlag != 0 }
func (s slot) size() uint64      { return s.word >> flagBits }

func newSlots() slots { return slots{byName: newIndex(), count: 1} }

func (s slots) clone() slots {
	s.byName, s.list = s.byName.clone(), s.list.Clone()
	return s
}

// named returns the slot that has a name, or 0.
func (s *slots) named(name uint64) int32 { return *s.byName.entry(name) }

// lookAhead brings what some calls will need into the cache. These loads do not
// wait for each other, as those of the calls themselves would.
func (s *slots) lookAhead(calls []Call) {
	const fitsTheCache = 1 << 12
	if s.live < fitsTheCache {
		return
	}
	var entries [lookAheadCalls]*int32
	for i := range calls {
		entries[i] = s.byName.entry(max(calls[i].Address, calls[i].returned))
	}
	var numbers [lookAheadCalls]int32
	for i, entry := range entries[:len(calls)] {
		numbers[i] = *entry
	}
	var sum uint64
	for _, n := range numbers[:len(calls)] {
		sum += s.at(n).word
	}
	s.touched = sum
}

const lookAheadCalls = 128

// allocate makes a live slot for a name. If the name has one already, that slot
// is returned as hidden: it keeps its block, but can no longer be found.
func (s *slots) allocate(name, size uint64) (n, hidden int32) {
	if s.spare == 0 && s.count >= s.sweepAt {
		s.forgetOldFrees()
	}
	entry := s.byName.entry(name)
	if n = *entry; n == 0 || s.at(n).isLive() {
		n, hidden = s.unused(), n
		*entry = n
	}
	*s.at(n) = slot{name, size<<flagBits | liveFlag}
	s.live++
	return n, hidden
}

func (s *slots) unused() (n int32) {
	if n = s.spare; n != 0 {
		s.spare = int32(s.at(n).name)
		return n
	}
	s.count++
	return int32(s.count - 1)
}

func (s *slots) at(n int32) *slot { return s.list.At(int(n)) }

// all yields the slots that are in use or spare.
func (s *slots) all() iter.Seq2[int32, *slot] {
	return func(yield func(int32, *slot) bool) {
		for n := int32(1); int(n) < s.count; n++ {
			if !yield(n, s.at(n)) {
				return
			}
		}
	}
}

func (s *slots) resize(n int32, size uint64) {
	s.at(n).word = size<<flagBits | s.at(n).word&(1<<flagBits-1)
}

// free marks a live slot as freed.
func (s *slots) free(n int32) {
	s.live--
	s.frees++
	s.at(n).word = s.frees<<flagBits | freedFlag
}

// forget makes a slot spare, and takes its name out of the index if that leads to it.
func (s *slots) forget(n int32) {
	if entry := s.byName.entry(s.at(n).name); *entry == n {
		*entry = 0
	}
	if s.at(n).isLive() {
		s.live--
	}
	*s.at(n), s.spare = slot{name: uint64(s.spare)}, n
}

// forgetOldFrees is for when no slot is spare.
func (s *slots) forgetOldFrees() {
	used := s.count
	if used-s.live > rememberedFrees {
		for n := int32(s.count - 1); n > 0; n-- { // downwards, so that they are reused upwards
			if word := s.at(n).word; word&freedFlag != 0 && s.frees-word>>flagBits >= rememberedFrees {
				s.forget(n)
				used--
			}
		}
	}
	s.sweepAt = used + used/32 + rememberedFrees
}

// holding returns the live slot that has address inside it, or 0.
func (s *slots) holding(address uint64) int32 {
	for n, block := range s.all() {
		if block.isLive() && address-block.name < block.size() {
			return n
		}
	}
	return 0
}

// liveBytes adds up the sizes of the live blocks.
func (s *slots) liveBytes() (bytes uint64) {
	for _, block := range s.all() {
		if block.isLive() {
			bytes += block.size()
		}
	}
	return bytes
}
