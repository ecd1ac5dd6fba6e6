package draw

import (
	"bytes"
	"fmt"
	"math"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

const (
	linesShown   = 160
	linesPerRole = 64       // so that the tags after a long payload are still reached
	longestFold  = 64 << 10 // bytes compared to find that a word repeats
)

// Hexdump shows the words that cover size bytes at start, each with its role.
func (dr *Drawer) Hexdump(start heap.Addr, size uint64) string {
	return dr.hexdump(dr.surveyForPlace(), start, start+heap.Addr(min(size, math.MaxUint64-uint64(start))))
}

// HexdumpChunk is [Drawer.Hexdump] for the chunk that addr belongs to, up to
// and including the next one's head.
func (dr *Drawer) HexdumpChunk(addr heap.Addr) string {
	s := dr.surveyForPlace()
	e := s.ownerOf(addr)
	if e == nil {
		return fmt.Sprintf("%v is not mapped", addr)
	}
	return dr.hexdump(s, heap.Addr(e.Chunk), min(s.endOf(*e)+heap.Addr(s.layout.Word), s.areas[e.area].End()))
}

type hexPicture struct {
	*Survey
	picture
	addrWidth int
	roles     []parts.Role // of the chunk that is being drawn
}

// roleOf is [Survey.RoleOf], but divides each chunk only once.
func (h *hexPicture) roleOf(a heap.Addr) parts.Role {
	if len(h.roles) == 0 || a < h.roles[0].Start || a >= h.roles[len(h.roles)-1].End {
		h.roles = h.rolesAround(a, h.ownerOf(a))
	}
	return roleAt(h.roles, a)
}

func (dr *Drawer) hexdump(s *Survey, start, end heap.Addr) string {
	if start == end {
		return "no bytes"
	}
	h := hexPicture{Survey: s, picture: picture{style: dr.style}, addrWidth: len(min(end, heap.Addr(s.machine.Settings.Heap.Arena)).String())}
	at := start &^ heap.Addr(s.layout.Word-1)
	for at < end && len(h.lines) < linesShown {
		role := h.roleOf(at)
		if role.Unmapped {
			h.flow(h.style.Faint, fmt.Sprintf("%*v  ", h.addrWidth, at), "not mapped: "+words.Count(uint64(min(end, role.End)-at), "byte"))
			at = role.End
		} else {
			at = h.stretch(at, min(end, role.End))
		}
	}
	if at < end {
		h.add(h.style.Faint, "... and %s from %v on", words.Count(uint64(end-at), "more byte"), at)
	}
	return h.String()
}

// stretch draws the words from at to end, which start with one role, and
// returns the address after them.
func (h *hexPicture) stretch(at, end heap.Addr) heap.Addr {
	step := heap.Addr(h.layout.Word)
	last := (end - 1) &^ (step - 1) // always drawn, since another role may share it
	for lines := 0; at < last; lines++ {
		h.word(at)
		same := h.repeats(at, last)
		at += step
		if left := uint64(last - at); left > 0 && (lines == linesPerRole || same == longestFold) {
			h.add(h.style.Faint, "%*s  %s not shown", h.addrWidth, "...", words.Count(left, "byte"))
			at = last
		} else if same >= 3*h.layout.Word {
			h.add(h.style.Faint, "%*s  %s of the same", h.addrWidth, "...", words.Count(same, "more byte"))
			at += heap.Addr(same)
		}
	}
	h.word(last)
	return last + step
}

// repeats returns how many bytes after the word at a, and before limit, are
// copies of it.
func (h *hexPicture) repeats(a, limit heap.Addr) (same uint64) {
	size := h.layout.Word
	memory, _ := h.machine.Heap.Bytes(a, min(uint64(limit-a), longestFold+size))
	for same+2*size <= uint64(len(memory)) && bytes.Equal(memory[:size], memory[same+size:][:size]) {
		same += size
	}
	return same
}

func (h *hexPicture) word(a heap.Addr) {
	memory, _ := h.machine.Heap.Bytes(a, h.layout.Word)
	characters := make([]byte, len(memory))
	for i, b := range memory {
		if characters[i] = b; b < ' ' || b > '~' {
			characters[i] = '.'
		}
	}
	first := h.roleOf(a)
	text := first.String()
	for role := first; role.End < a+heap.Addr(len(memory)); {
		role = h.roleOf(role.End)
		text += ", then " + role.Name
	}
	if first.Borrowed {
		text += " (borrowed prev_foot)"
	}
	paint := unpainted
	switch first.Holds {
	case chunk.SizeAndFlags, chunk.Number:
		paint = h.style.Strong
	case chunk.Link:
		paint = h.style.Free
	case chunk.Nothing:
		paint = h.style.Faint
	}
	if h.faulty[a] {
		text, paint = text+" ! damaged", h.style.Bad
	}
	h.flow(paint, fmt.Sprintf("%*v  % x  %s  ", h.addrWidth, a, memory, characters), text)
}
