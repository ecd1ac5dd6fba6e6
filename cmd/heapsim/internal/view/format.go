package view

import (
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// format is what stays the same throughout a run, and the page must be told.
type format struct {
	Word  uint64            `json:"word"`
	Links map[string]uint64 `json:"links"` // their offsets in a chunk
	Flags []string          `json:"flags"` // in the order in which a word gives them
	Roles map[string]role   `json:"roles"`
	Bins  []binFormat       `json:"bins"`
}

type role struct {
	Show string `json:"show"` // tag, link, number, bytes, or before: as what the chunk before uses it for
	Note string `json:"note"`
}

var roles = map[string]role{
	"prev_foot": {"before", "the size of the chunk before while that is free; else that chunk's last word"},
	"head":      {"tag", "this chunk's size, and its flags"},
	"fd":        {"link", "the next chunk in its ring"},
	"bk":        {"link", "the previous chunk in its ring"},
	"child[0]":  {"link", "the sizes whose tested bit is 0"},
	"child[1]":  {"link", "the sizes whose tested bit is 1"},
	"parent":    {"link", "the node above; none in a ring mate"},
	"index":     {"number", "the number of its tree bin"},
	"foot":      {"number", "the size again, in the next chunk's prev_foot"},
	"footer":    {"number", "a check value, in the next chunk's prev_foot"},
	"fencepost": {"number", "a head that looks live, so that nothing merges past it"},
	"payload":   {"bytes", "the program's bytes, in memory order"},
	"guard":     {"bytes", "the tracker's pattern, which an overrun changes"},
	"padding":   {"bytes", "room that the program did not ask for"},
	"unused":    {"bytes", "whatever was here before"},
}

type binFormat struct {
	Name  string      `json:"name"`
	Index int         `json:"index"`
	Sizes string      `json:"sizes"`
	Head  chunk.Chunk `json:"head"`
	Bits  []int       `json:"bits,omitempty"` // the bit that a trie tests at each depth
}

func formatOf(a heap.Allocator) format {
	layout, d := a.Layout(), a.Describe()
	offset := func(field chunk.Field) uint64 { return uint64(layout.FieldAddr(0, field)) }
	f := format{
		Word:  layout.Word,
		Links: map[string]uint64{"fd": offset(chunk.Fd), "left": offset(chunk.Left), "right": offset(chunk.Right)},
		Flags: []string{"CINUSE", "PINUSE"},
		Roles: roles,
	}
	for bin := range bins.Count {
		described := binFormat{Name: bin.String(), Index: bin.Index(), Sizes: parts.Sizes(d, int(bin)) + " bytes", Head: bin.Head()}
		for bit := bin.FirstBit(layout); bin.IsTree() && bit >= 0; bit-- {
			described.Bits = append(described.Bits, bit)
		}
		f.Bins = append(f.Bins, described)
	}
	return f
}

// describe returns a machine's main settings in a line.
func describe(m *machine.Machine) string {
	options := m.Settings.Heap
	parts := []string{m.Heap.Describe().Name, fmt.Sprint(options.Bits, "-bit"), fmt.Sprint("align ", options.Align)}
	if options.Footers {
		parts = append(parts, "footers")
	}
	if m.Settings.Raw {
		parts = append(parts, "raw")
	} else {
		parts = append(parts, fmt.Sprint("guard ", m.Tracker.Guard()))
	}
	return strings.Join(parts, " · ")
}
