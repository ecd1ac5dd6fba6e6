package trace

// rememberedFrees is how many freed addresses keep their slots, so that a
// second free can be told from a wild one.
const rememberedFrees = 1 << 16

// slots gives each name in a trace, an id or an address, a small number.
//
// A slot is live, freed or spare. Freed slots keep their names, and form a ring
// through slot 0 in the order of their deaths. The oldest becomes spare when
// the ring is full; one whose name is allocated again comes straight back.
type slots struct {
	byName index
	list   []slot
	spare  []int32
	freed  int // length of the ring
}

type slot struct {
	name, size   uint64
	older, newer int32 // neighbours in the ring
	covers       int32 // a live slot that had the same name before this one
	live         bool
	inherited    bool // a parent process allocated or freed it
}

// reset forgets every name. Numbering starts again at 1.
func (s *slots) reset() {
	*s = slots{byName: newIndex(64), list: make([]slot, 1)}
}

func (s *slots) live() int { return len(s.list) - 1 - s.freed - len(s.spare) }

// create makes a live slot. If the name had one, that slot keeps its block,
// but can no longer be found.
func (s *slots) create(name, size uint64) int32 {
	var n int32
	if last := len(s.spare) - 1; last >= 0 {
		n, s.spare = s.spare[last], s.spare[:last]
	} else {
		n, s.list = int32(len(s.list)), append(s.list, slot{})
	}
	s.list[n] = slot{name: name, size: size, live: true}
	s.byName.set(name, n)
	return n
}

// revive makes a freed slot live again, under the same name.
func (s *slots) revive(n int32, size uint64) {
	s.unlink(n)
	s.list[n] = slot{name: s.list[n].name, size: size, live: true}
}

// retire marks a live slot as freed.
func (s *slots) retire(n int32) {
	newest := s.list[0].older
	dead := &s.list[n]
	dead.live, dead.inherited, dead.older, dead.newer = false, false, newest, 0
	s.list[newest].newer, s.list[0].older = n, n
	if s.freed++; s.freed > rememberedFrees {
		oldest := s.list[0].newer
		s.unlink(oldest)
		s.byName.remove(s.list[oldest].name)
		s.release(oldest)
	}
}

// release makes a slot spare. No name may lead to it.
func (s *slots) release(n int32) {
	s.list[n].live = false
	s.spare = append(s.spare, n)
}

func (s *slots) unlink(n int32) {
	older, newer := s.list[n].older, s.list[n].newer
	s.list[older].newer, s.list[newer].older = newer, older
	s.freed--
}

// holding returns the live slot that has address inside it, or 0.
func (s *slots) holding(address uint64) int32 {
	for n := range s.list {
		if block := &s.list[n]; block.live && address-block.name < block.size {
			return int32(n)
		}
	}
	return 0
}

// census counts the live blocks and their bytes.
func (s *slots) census() (count, bytes uint64) {
	for _, block := range s.list {
		if block.live {
			count++
			bytes += block.size
		}
	}
	return count, bytes
}
