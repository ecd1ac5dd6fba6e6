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

// RoleOf returns the role of the byte at a.
func (s *Survey) RoleOf(a heap.Addr) parts.Role { return roleAt(s.rolesAround(a, s.ownerOf(a)), a) }

func roleAt(roles []parts.Role, a heap.Addr) parts.Role {
	return roles[slices.IndexFunc(roles, func(role parts.Role) bool { return a < role.End || role.Unmapped })]
}

// rolesAround returns the roles in the extent that owns a, or else the one for
// the unmapped bytes around it.
func (s *Survey) rolesAround(a heap.Addr, owner *extent) []parts.Role {
	if owner != nil {
		return s.rolesIn(*owner)
	}
	role, above := parts.Unused("not mapped", math.MaxUint64), s.areaFrom(a)
	role.Unmapped = true
	if above > 0 {
		role.Start = s.areas[above-1].End()
	}
	if above < len(s.areas) {
		role.End = s.areas[above].Base
	}
	return []parts.Role{role}
}

// areaFrom returns the index of the area that a is in, or else of the next.
func (s *Survey) areaFrom(a heap.Addr) int {
	return sort.Search(len(s.areas), func(i int) bool { return s.areas[i].End() > a })
}

// ownerOf returns the extent that the byte at a serves, or nil if it is not
// mapped. A chunk's own bytes start at its head, so that may be the one before.
func (s *Survey) ownerOf(a heap.Addr) *extent {
	i := s.areaFrom(a)
	if i == len(s.areas) || a < s.areas[i].Base {
		return nil
	}
	if s.extents == nil {
		return s.findNear(a, i)
	}
	return &s.extents[sort.Search(len(s.extents), func(i int) bool { return s.endOf(s.extents[i]) > a })]
}

// endOf returns the address after the last byte that e has a use for.
func (s *Survey) endOf(e extent) heap.Addr {
	if e.state == heap.Mapped {
		return s.areas[e.area].End()
	}
	return min(parts.HeadOf(s.layout, e.Next()), s.areas[e.area].End())
}

// rolesIn divides the bytes of one extent by their roles.
func (s *Survey) rolesIn(e extent) (roles []parts.Role) {
	at, end := parts.HeadOf(s.layout, e.Chunk), s.endOf(e)
	if e.first {
		at = s.areas[e.area].Base
	}
	var all []parts.Role
	switch e.state {
	case foreign:
		all = append(all, parts.Unused("memory from someone else's sbrk", end))
	case reserve:
		head := chunk.Part{Name: "head after top", Holds: chunk.Number, End: at + heap.Addr(s.layout.Word)}
		all = append(all, parts.Role{Part: head, Meaning: "the size of the reserve"}, parts.Unused("reserve after top", end))
	case unknown:
		all = parts.Roles(s.machine, e.Span, heap.Live, s.ownerName(e))
	default:
		all = parts.Roles(s.machine, e.Span, e.state, s.ownerName(e))
	}
	for _, role := range all {
		if e.state == unknown && e.block == 0 && role.Holds == chunk.UserBytes {
			role.Name, role.Owner, role.Holds = "unknown, after a damaged "+s.terms.Head, "", chunk.Nothing
		}
		role.Start, role.End = at, min(role.End, end)
		if role.End > at {
			roles, at = append(roles, role), role.End
		}
	}
	return roles
}

func (s *Survey) ownerName(e extent) string {
	switch e.state {
	case heap.Top, heap.DV:
		return e.state.String()
	case chunk.Prologue, chunk.Epilogue:
		return "the " + e.state.String()
	}
	return cmp.Or(s.nameOf(e), e.Chunk.String())
}
