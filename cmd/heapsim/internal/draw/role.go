package draw

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// Role is a part of a chunk, or what lies between chunks, as a picture names it.
type Role struct {
	chunk.Part        // its name says whose it is, as in "head of a"
	Meaning    string // of what it holds, such as "24 | PINUSE"; may be empty
	Unmapped   bool   // the system has not handed it out
	// Borrowed is set for a live chunk's last word, which lies where the next
	// chunk's prev_foot would be.
	Borrowed bool
}

// String returns the role's name and its meaning.
func (r Role) String() string {
	if r.Meaning == "" {
		return r.Name
	}
	return r.Name + ": " + r.Meaning
}

// isWord reports whether the role is that of a tag or a link.
func (r Role) isWord() bool {
	return r.Holds == chunk.SizeAndFlags || r.Holds == chunk.Number || r.Holds == chunk.Link
}

// RoleOf returns the role of the byte at a.
func (s *Survey) RoleOf(a heap.Addr) Role { return roleAt(s.rolesAround(a), a) }

func roleAt(roles []Role, a heap.Addr) Role {
	return roles[slices.IndexFunc(roles, func(role Role) bool { return a < role.End || role.Unmapped })]
}

// rolesAround returns the roles in the extent that a serves, or else the one for
// the unmapped bytes around it.
func (s *Survey) rolesAround(a heap.Addr) []Role {
	if owner := s.ownerOf(a); owner != nil {
		return s.rolesIn(*owner)
	}
	role, above := Role{Part: chunk.Part{Name: "not mapped", Holds: chunk.Nothing, End: math.MaxUint64}, Unmapped: true}, s.areaFrom(a)
	if above > 0 {
		role.Start = s.areas[above-1].end
	}
	if above < len(s.areas) {
		role.End = s.areas[above].base
	}
	return []Role{role}
}

// areaFrom returns the index of the area that a is in, or else of the next.
func (s *Survey) areaFrom(a heap.Addr) int {
	return sort.Search(len(s.areas), func(i int) bool { return s.areas[i].end > a })
}

// ownerOf returns the extent that the byte at a serves, or nil if it is not
// mapped. A chunk's own bytes start at its head, so that may be the one before.
func (s *Survey) ownerOf(a heap.Addr) *extent {
	i := s.areaFrom(a)
	if i == len(s.areas) || a < s.areas[i].base {
		return nil
	}
	if s.nearby {
		return s.findNear(a, i)
	}
	return &s.extents[sort.Search(len(s.extents), func(i int) bool { return s.endOf(s.extents[i]) > a })]
}

// endOf returns the address after the last byte that e has a use for.
func (s *Survey) endOf(e extent) heap.Addr {
	if e.state == heap.Mapped {
		return s.areas[e.area].end
	}
	return min(parts.HeadOf(s.layout, e.Next()), s.areas[e.area].end)
}

// roleList lays roles end to end, and cuts off what lies past its own end.
type roleList struct {
	roles   []Role
	at, end heap.Addr
}

func (l *roleList) upTo(end heap.Addr, name string, holds chunk.Content, meaning string) {
	if end = min(end, l.end); end > l.at {
		l.roles = append(l.roles, Role{Part: chunk.Part{Name: name, Holds: holds, Start: l.at, End: end}, Meaning: meaning})
		l.at = end
	}
}

// rolesIn divides the bytes of one extent by their roles.
func (s *Survey) rolesIn(e extent) []Role {
	l, owner := roleList{at: parts.HeadOf(s.layout, e.Chunk), end: s.endOf(e)}, s.ownerName(e)
	if e.first {
		l.at = s.areas[e.area].base
	}
	switch e.state {
	case foreign:
		l.upTo(l.end, "memory from someone else's sbrk", chunk.Nothing, "")
		return l.roles
	case reserve:
		l.upTo(l.at+heap.Addr(s.layout.Word), "head after top", chunk.Number, "the size of the reserve")
		l.upTo(l.end, "reserve after top", chunk.Nothing, "")
		return l.roles
	}
	l.upTo(heap.Addr(e.Chunk), s.terms.Gap, chunk.Nothing, "")
	state := e.state
	if state == unknown {
		state = heap.Live
	}
	for _, part := range parts.Of(s.machine, e.Span, state) {
		l.upTo(part.Start, "prev_foot of "+owner, chunk.Nothing, "unused, as nothing is before it")
		name, meaning := part.Name+" of "+owner, parts.Meaning(s.machine.Heap, e.Chunk, part)
		switch {
		case part.Name == parts.Quarantined:
			held, _ := s.machine.Tracker.QuarantinedAt(part.Start)
			name = part.Name + " of " + nameOf(held)
		case e.state == unknown && e.block == 0 && part.Holds == chunk.UserBytes:
			name, part.Holds = "unknown, after a damaged "+s.terms.Head, chunk.Nothing
		case slices.Contains(ownerless, part.Name):
			name = part.Name
		}
		if next := heap.Addr(e.Next()); part.End > next && !s.layout.Footers && (state == heap.Live || state == heap.Record) {
			l.upTo(next, name, part.Holds, meaning)
			if l.upTo(part.End, name, part.Holds, meaning); l.at > next {
				l.roles[len(l.roles)-1].Borrowed = true
			}
		}
		l.upTo(part.End, name, part.Holds, meaning)
	}
	return l.roles
}

// ownerless has the parts whose names say all there is to say.
var ownerless = []string{"fencepost", "end of the mapping", "record of a closed segment"}

func (s *Survey) ownerName(e extent) string {
	switch e.state {
	case heap.Top, heap.DV:
		return e.state.String()
	case chunk.Prologue, chunk.Epilogue:
		return "the " + e.state.String()
	}
	return cmp.Or(s.nameOf(e), e.Chunk.String())
}
