package draw

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/fatih/color"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

const (
	linesShown   = 160
	linesPerRole = 64       // so that the tags after a long payload are still reached
	longestFold  = 64 << 10 // bytes compared to find that a word repeats
)

// Hexdump shows the words that cover size bytes at start, each with its role.
func (a *Artist) Hexdump(start heap.Addr, size uint64) string {
	return a.hexdump(a.survey(), start, start+heap.Addr(min(size, math.MaxUint64-uint64(start))))
}

// HexdumpChunk is [Artist.Hexdump] for the chunk that addr belongs to, up to
// and including the next one's head.
func (a *Artist) HexdumpChunk(addr heap.Addr) string {
	s := a.survey()
	owner, mapped := s.ownerOf(addr)
	if !mapped {
		return fmt.Sprintf("%v is not mapped", addr)
	}
	p := s.pieces[owner]
	return a.hexdump(s, heap.Addr(p.Chunk), min(s.endOf(p)+heap.Addr(s.layout.Word), s.areas[p.area].end))
}

type hexPage struct {
	*Survey
	page
	addrWidth int
}

func (a *Artist) hexdump(s *Survey, start, end heap.Addr) string {
	if start == end {
		return "no bytes"
	}
	h := hexPage{Survey: s, page: page{style: a.style}, addrWidth: len(min(end, heap.Addr(s.machine.Settings.Heap.Arena)).String())}
	at := start &^ heap.Addr(s.layout.Word-1)
	for at < end && len(h.lines) < linesShown {
		role := s.RoleOf(at)
		if role.Kind == Unmapped {
			h.flow(h.style.Faint, fmt.Sprintf("%*v  ", h.addrWidth, at), "not mapped: "+words.Count(uint64(min(end, role.End)-at), "byte"))
			at = role.End
		} else {
			at = h.stretch(at, min(end, role.End))
		}
	}
	if at < end {
		h.page.add(h.style.Faint, "... and %s from %v on", words.Count(uint64(end-at), "more byte"), at)
	}
	return h.String()
}

// stretch draws the words from at to end, which start with one role, and
// returns the address after them.
func (h *hexPage) stretch(at, end heap.Addr) heap.Addr {
	step := heap.Addr(h.layout.Word)
	last := (end - 1) &^ (step - 1) // always drawn, since another role may share it
	for lines := 0; at < last; lines++ {
		h.word(at)
		same := h.repeats(at, last)
		at += step
		if left := uint64(last - at); left > 0 && (lines == linesPerRole || same == longestFold) {
			h.page.add(h.style.Faint, "%*s  %s not shown", h.addrWidth, "...", words.Count(left, "byte"))
			at = last
		} else if same >= 3*h.layout.Word {
			h.page.add(h.style.Faint, "%*s  %s of the same", h.addrWidth, "...", words.Count(same, "more byte"))
			at += heap.Addr(same)
		}
	}
	h.word(last)
	return last + step
}

// repeats returns how many bytes after the word at a, and before limit, are
// copies of it.
func (h *hexPage) repeats(a, limit heap.Addr) (same uint64) {
	size := h.layout.Word
	memory, _ := h.machine.Heap.Bytes(a, min(uint64(limit-a), longestFold+size))
	for same+2*size <= uint64(len(memory)) && bytes.Equal(memory[:size], memory[same+size:][:size]) {
		same += size
	}
	return same
}

func (h *hexPage) word(a heap.Addr) {
	memory, _ := h.machine.Heap.Bytes(a, h.layout.Word)
	characters := make([]byte, len(memory))
	for i, b := range memory {
		if characters[i] = b; b < ' ' || b > '~' {
			characters[i] = '.'
		}
	}
	first := h.RoleOf(a)
	text := first.String()
	for role := first; role.End < a+heap.Addr(len(memory)); {
		role = h.RoleOf(role.End)
		name, _, _ := strings.Cut(role.Name, " of ")
		text += ", then " + name
	}
	if first.InNextChunk {
		text += " (borrowed prev_foot)"
	}
	paint := unpainted
	switch first.Kind {
	case Tag:
		paint = h.style.Strong
	case Link:
		paint = func(text string) string { return h.style.Paint(text, color.FgCyan) }
	case Unused:
		paint = h.style.Faint
	}
	if h.faulty[a] {
		text, paint = text+" ! damaged", h.style.Bad
	}
	h.flow(paint, fmt.Sprintf("%*v  % x  %s  ", h.addrWidth, a, memory, characters), text)
}

// String returns the role's name and its meaning.
func (r Role) String() string {
	if r.Meaning == "" {
		return r.Name
	}
	return r.Name + ": " + r.Meaning
}
