package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/heap"
)

// format is what stays the same throughout a run, and the page must be told.
type format struct {
	Word       uint64            `json:"word"`
	Noun       string            `json:"noun"`
	ListsTitle string            `json:"listsTitle"`
	Links      map[string]uint64 `json:"links"` // their offsets in a chunk; fd is any list's forward link
	Flags      []string          `json:"flags"` // in the order in which a word gives them
	States     []stateFormat     `json:"states"`
	Roles      map[string]role   `json:"roles"`
	Bins       []binFormat       `json:"bins"`
	Bitmaps    []bitmapFormat    `json:"bitmaps,omitempty"`
}

type stateFormat struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Look  string `json:"look"`
}

type binFormat struct {
	Name  string      `json:"name"`
	Index int         `json:"index"`
	Sizes string      `json:"sizes"`
	Head  chunk.Chunk `json:"head"`
	Shape string      `json:"shape"`          // ring, list or trie
	Bits  []int       `json:"bits,omitempty"` // the bit that a trie tests at each depth
}

type bitmapFormat struct {
	Name string `json:"name"`
	Bins []int  `json:"bins"`
}

func formatOf(a heap.Allocator) format {
	layout, d, terms := a.Layout(), a.Describe(), parts.TermsOf(a)
	f := format{
		Word: layout.Word, Noun: d.Noun, ListsTitle: strings.ToUpper(terms.Lists[:1]) + terms.Lists[1:],
		States: slices.Concat(statesOf[d.Noun], commonStates), Roles: maps.Clone(commonRoles),
		Links: map[string]uint64{}, Flags: []string{}, Bins: []binFormat{},
	}
	maps.Copy(f.Roles, rolesOf[d.Noun])
	for _, flag := range d.Flags {
		f.Flags = append(f.Flags, flag.Name)
	}
	for i, list := range d.Lists {
		bitmap, index := parts.BitOf(d, i)
		bin := binFormat{Name: list.Name, Index: index, Sizes: parts.Sizes(d, i) + " bytes", Head: list.Head, Shape: "list"}
		if list.Ring {
			bin.Shape = "ring"
		}
		for bit := list.FirstBit; list.FirstBit != 0 && bit >= 0; bit-- {
			bin.Shape, bin.Bits = "trie", append(bin.Bits, bit)
		}
		if link := uint64(list.First) - uint64(list.Head); list.FirstBit == 0 {
			f.Links["fd"] = link
		} else {
			f.Links["left"], f.Links["right"] = link, link+layout.Word
		}
		if bitmap != "" {
			if index == 0 {
				f.Bitmaps = append(f.Bitmaps, bitmapFormat{Name: bitmap})
			}
			last := &f.Bitmaps[len(f.Bitmaps)-1]
			last.Bins = append(last.Bins, i)
		}
		f.Bins = append(f.Bins, bin)
	}
	if len(d.Lists) == 1 {
		f.ListsTitle, f.Bins[0].Sizes = "Free list", ""
	}
	return f
}

// describe returns a machine's main settings in a line.
func describe(m *machine.Machine) string {
	if m.Settings.Heap.Bits == 0 { // it was made around an allocator, such as a student's
		return m.Heap.Describe().Name
	}
	layout := m.Heap.Layout()
	settings := []string{m.Heap.Describe().Name, fmt.Sprint(8*layout.Word, "-bit"), fmt.Sprint("align ", layout.Align)}
	if m.Settings.Heap.Footers {
		settings = append(settings, "footers")
	}
	if m.Settings.Raw {
		settings = append(settings, "raw")
	} else {
		settings = append(settings, fmt.Sprint("guard ", m.Tracker.Guard()))
	}
	return strings.Join(settings, " · ")
}
