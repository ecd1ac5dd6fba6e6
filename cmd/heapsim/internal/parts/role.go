package parts

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Role is a part of a chunk, or what lies between chunks, as a picture names it.
type Role struct {
	chunk.Part
	Owner    string // whose it is, such as "a" or "top"; empty if its name says all
	Meaning  string // of what it holds, such as "24 | PINUSE"; may be empty
	Unmapped bool   // the system has not handed it out
	// Borrowed is set for a live chunk's last word, which lies where the next
	// chunk's prev_foot would be.
	Borrowed bool
}

// String returns a phrase such as "head of a: 24 | PINUSE".
func (r Role) String() string {
	text := r.Name
	if r.Owner != "" {
		text += " of " + r.Owner
	}
	if r.Meaning != "" {
		text += ": " + r.Meaning
	}
	return text
}

// Unused returns the role of the bytes up to end, which hold nothing.
func Unused(name string, end heap.Addr) Role {
	return Role{Part: chunk.Part{Name: name, Holds: chunk.Nothing, End: end}}
}

// ownerless has the parts whose names say all there is to say.
var ownerless = []string{"fencepost", "end of the mapping", "record of a closed segment"}

// Roles is [Of], with each part's owner and what it holds now. Only their ends are
// exact: each role starts where the one before it ends. They begin with the gap and
// the unused prev_foot, which a caller drops unless the chunk is first in its area.
func Roles(m *machine.Machine, s chunk.Span, state heap.State, owner string) []Role {
	next := heap.Addr(s.Next())
	prevFoot := Unused(chunk.PrevFoot.String(), HeadOf(m.Heap.Layout(), s.Chunk))
	prevFoot.Owner, prevFoot.Meaning = owner, "unused, as nothing is before it"
	roles := []Role{Unused(TermsOf(m.Heap).Gap, heap.Addr(s.Chunk))}
	if state != heap.Mapped {
		roles = append(roles, prevFoot)
	}
	for _, part := range Of(m, s, state) {
		role := Role{Part: part, Owner: owner, Meaning: meaning(m.Heap, s.Chunk, part)}
		if part.Name == Quarantined {
			held, _ := m.Tracker.QuarantinedAt(part.Start)
			role.Owner = NameOf(held)
		} else if slices.Contains(ownerless, part.Name) {
			role.Owner = ""
		}
		if part.End > next && !m.Heap.Layout().Footers && (state == heap.Live || state == heap.Record) {
			own := role
			own.End, role.Borrowed = next, true
			roles = append(roles, own)
		}
		roles = append(roles, role)
	}
	return roles
}

// NameOf returns a block's name, made to fit into a picture, or else its ID.
func NameOf(block tracker.Block) string {
	return cmp.Or(words.Short(block.Name), fmt.Sprint("#", block.ID))
}
