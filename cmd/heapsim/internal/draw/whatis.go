package draw

import (
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Whatis says what p points to, in one line of any length.
func (dr *Drawer) Whatis(p tracker.Ptr) string {
	s, addr := dr.surveyForPlace(), p.Addr()
	switch {
	case addr == 0:
		return "0x0 is NULL"
	case addr < chunk.Reserved:
		return fmt.Sprintf("%v is in the first 64 KiB, which hold NULL and the heads of the %s, and are never handed out", addr, s.terms.Lists)
	case uint64(addr) >= dr.machine.Settings.Heap.Arena:
		return fmt.Sprintf("%v is beyond the end of the arena", addr)
	}
	owner := s.ownerOf(addr)
	role := roleAt(s.rolesAround(addr, owner), addr)
	place := fmt.Sprintf("%v is in the %v", addr, role)
	switch {
	case role.Unmapped:
		place = fmt.Sprintf("%v is not mapped: the system has not handed it out, or has taken it back", addr)
	case role.Holds == chunk.UserBytes:
		place = fmt.Sprintf("%v is byte %d of the %v", addr, addr-s.layout.Payload(owner.Chunk), role)
	case addr == role.Start && role.Holds != chunk.Pattern && role.Holds != chunk.Nothing: // a tag or a link
		place = fmt.Sprintf("%v is the %v", addr, role)
	}
	clauses := []string{place}
	if role.Borrowed {
		clauses = append(clauses, "a live chunk borrows this word, the next one's prev_foot")
	}
	if owner != nil && owner.isChunk() {
		clauses = append(clauses, s.aboutChunk(*owner))
	}
	if s.faulty[addr&^heap.Addr(s.layout.Word-1)] {
		clauses = append(clauses, "this word is damaged")
	}
	return words.Printable(strings.Join(append(clauses, s.history(p, role)...), "; "))
}

func (s *Survey) aboutChunk(e extent) string {
	state := s.terms.State(e.state)
	switch e.state {
	case heap.Binned:
		state = strings.TrimSuffix("free, in "+s.listName(e), ", in ")
	case heap.Mapped:
		state = "a direct mapping"
	case heap.Record:
		state = "the allocator's own"
	}
	text := fmt.Sprintf("the %s %v (%d bytes) is %s", s.terms.Chunk, e.Chunk, e.Size, state)
	if block, ok := s.machine.Tracker.Lookup(tracker.At(s.layout.Payload(e.Chunk))); ok && e.block != 0 {
		text += fmt.Sprintf(", and holds %v", block)
	}
	return text
}

// history tells of the freed block that p came from, or that last lay there.
func (s *Survey) history(p tracker.Ptr, role parts.Role) (clauses []string) {
	t := s.machine.Tracker
	if _, live := t.Lookup(p); live {
		return nil
	}
	if p.ID() != 0 {
		clauses = append(clauses, fmt.Sprintf("the pointer is stale, since its block, #%d, has been freed or moved", p.ID()))
	}
	if block, freedAt, ok := t.LastFreed(p.Addr()); ok && (role.Holds != chunk.UserBytes || block.ID == p.ID()) {
		clauses = append(clauses, fmt.Sprintf("%v lay here until line %d", block, freedAt.Top().Line))
	}
	return clauses
}
