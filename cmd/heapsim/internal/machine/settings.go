package machine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// Settings describe a machine.
type Settings struct {
	// Options.Heap has the word size, the alignment and the system for any allocator.
	tracker.Options
	Textbook textbook.Options // with no List, the allocator is dlmalloc
	Raw      bool             // no tracker: mistakes reach the allocator as they would in C
}

// IsTextbook reports whether the allocator is one of the textbook's.
func (s *Settings) IsTextbook() bool { return s.Textbook.List != "" }

// withDefaults fills in those of the allocator.
func (s Settings) withDefaults() (_ Settings, err error) {
	if !s.IsTextbook() {
		s.Heap, err = s.Heap.Resolve()
		return s, err
	}
	h, t := &s.Heap, &s.Textbook
	t.Bits, t.Align, t.Arena, t.Memory, t.Discard, t.Limit = h.Bits, h.Align, h.Arena, h.Memory, h.Discard, h.Limit
	t.SkipPayloads = h.SkipPayloads
	*t, err = t.Resolve()
	h.Bits, h.Align, h.Arena, h.NoMmap = t.Bits, t.Align, t.Arena, true
	return s, err
}

// Choice is one setting as a user gave it: a flag, an argument of a script's
// heap(), or a field of the web page. All are read by the one table below.
type Choice struct {
	Name, Value string
	Optional    bool // it is dropped, and not refused, if it means nothing to the allocator
}

// Setting is a thing that can be chosen.
type Setting struct {
	Name       string   `json:"name"`
	Argument   string   `json:"argument"` // what its value is called in help; "" for a switch
	Help       string   `json:"help"`
	Allocators []string `json:"allocators,omitempty"` // those that it means something to, unless that is all
	value
}

// The sets of allocators that a setting can be for.
var (
	all       []string // nil, as in [Setting.Allocators]
	dlmalloc  = []string{"dlmalloc"}
	textbooks = []string{"implicit", "explicit", "segregated"}
	freeLists = textbooks[1:]
)

// Table lists the settings.
var Table = new(Settings).table()

// table returns the settings that write to s. A "%s" in the help lists the values.
func (s *Settings) table() []Setting {
	h, t := &s.Heap, &s.Textbook
	table := []Setting{
		{"allocator", "NAME", "dlmalloc (default), or the textbook's implicit, explicit or segregated", all, allocatorName(&t.List)},
		{"bits", "N", "word size: %s", all, positive(&h.Bits, "32", "64")},
		{"align", "N", "alignment, up to 64 (default two words, but 8 in dlmalloc 2.8.3)", all, positive(&h.Align)},
		{"dlmalloc", "VERSION", "%s", dlmalloc, oneOf(&h.Version, heap.V283, heap.V286)},
		{"footers", "", "dlmalloc: put a check value after each live chunk", dlmalloc, yesOrNo(func(on bool) { h.Footers = on })},
		{"fit", "POLICY", "textbook: %s", textbooks, oneOf(&t.Fit, textbook.FirstFit, textbook.NextFit, textbook.BestFit, textbook.WorstFit)},
		{"order", "ORDER", "textbook: %s, for a free list", freeLists, oneOf(&t.Order, textbook.LIFO, textbook.ByAddress)},
		{"tags", "TAGS", "textbook: %s", textbooks, oneOf(&t.Tags, textbook.Both, textbook.FreeFooter, textbook.HeaderOnly)},
		{"coalesce", "", "textbook: merge free neighbours (on unless =false)", textbooks, yesOrNo(func(on bool) { t.NoCoalescing = !on })},
		{"grow", "SIZE", "textbook: the least that the heap grows by (default 4096)", textbooks, positive(&t.Grow)},
		{"arena", "SIZE", "memory of the simulated machine (default 1GiB)", all, positive(&h.Arena)},
		{"limit", "SIZE", "the most that the system hands out", all, positive(&h.Limit)},
		{"mmap", "", "the system has mmap as well as sbrk (on unless =false)", all, yesOrNo(func(on bool) { h.NoMmap = !on })},
		{"guard", "N", "guard bytes after each block (default 8; 0 for a trace)", all, value{set: s.setGuard}},
		{"raw", "", "no tracker: mistakes reach the allocator as they would in C", all, yesOrNo(func(on bool) { s.Raw = on })},
		{"fill", "", "fill new blocks with 0xCD, freed ones with 0xDD (on for a script)", all, yesOrNo(s.setFill)},
		{"quarantine", "SIZE", "hold back this much freed memory, to catch unchecked writes", all, value{set: s.setQuarantine}},
		{"stack-depth", "N", "frames to keep for each call", all, positive(&s.StackDepth)},
		{"history", "N", "freed blocks to remember (default 16384)", all, positive(&s.History)},
		{"max-findings", "N", "mistakes to keep; more are counted (default 100000)", all, positive(&s.MaxFindings)},
		{"fail-at", "N", "make the Nth allocating call fail", all, positive(&s.FailAt)},
		{"stop-at", "ID", "stop at the call that would allocate this block", all, positive(&s.StopAt)},
		{"ignore", "RULE", "drop findings, as in leak or kind=leak,site=f.star:3,size=1-64", all, value{set: s.addRule}},
	}
	for i, setting := range table {
		if values := setting.Values; values != nil {
			list := english.WordSeries(append([]string{values[0] + " (default)"}, values[1:]...), "or")
			table[i].Help = strings.Replace(setting.Help, "%s", list, 1)
		}
	}
	return table
}

// Lookup returns the setting of this name, or else the zero Setting.
func Lookup(name string) Setting { return lookup(Table, name) }

func lookup(table []Setting, name string) Setting {
	if i := slices.IndexFunc(table, func(s Setting) bool { return s.Name == name }); i >= 0 {
		return table[i]
	}
	return Setting{}
}

// Suits reports whether the setting means something to an allocator.
func (s Setting) Suits(allocator string) bool {
	return s.Allocators == nil || slices.Contains(s.Allocators, allocator)
}

// Validate reports what is wrong with a value, whatever the other settings are.
func (s Setting) Validate(text string) error {
	return lookup(new(Settings).table(), s.Name).apply(text)
}

// Resolve applies lists of choices in order, so that the last one wins. A list
// that chooses the allocator drops what earlier ones said of another. Any other
// setting that means nothing to the allocator is refused.
func Resolve(lists ...[]Choice) (Settings, error) {
	var s Settings
	allocator, chooser := chosenAllocator(lists)
	table := s.table()
	if err := lookup(table, "allocator").set(allocator); err != nil {
		return s, fmt.Errorf("allocator: %w", err)
	}
	for n, choices := range lists {
		for _, choice := range choices {
			var err error
			switch setting := lookup(table, choice.Name); {
			case setting.set == nil:
				return s, fmt.Errorf("there is no setting %q", choice.Name)
			case setting.Suits(allocator):
				err = setting.apply(choice.Value)
			case n >= chooser && !choice.Optional:
				err = fmt.Errorf("this means nothing to the allocator %s; it is for %s", allocator, english.WordSeries(setting.Allocators, "or"))
			}
			if err != nil {
				return s, fmt.Errorf("%s: %w", choice.Name, err)
			}
		}
	}
	return s, nil
}

// chosenAllocator returns the allocator, and which list chose it. A fit alone
// chooses the implicit list.
func chosenAllocator(lists [][]Choice) (allocator string, chooser int) {
	allocator = "dlmalloc"
	named := false
	for n, choices := range lists {
		for _, choice := range choices {
			if name := strings.TrimSpace(choice.Value); choice.Name == "allocator" && name != "" {
				allocator, chooser, named = name, n, true
			} else if choice.Name == "fit" && !named {
				allocator, chooser = "implicit", n
			}
		}
	}
	return allocator, chooser
}
