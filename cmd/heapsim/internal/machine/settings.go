package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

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
type Choice struct{ Name, Value string }

// Setting is a thing that can be chosen.
type Setting struct {
	Name     string
	Argument string // what its value is called in help; "" for a switch
	Help     string
	set      func(s *Settings, value string) error
}

// Table lists the settings.
var Table = []Setting{
	{"allocator", "NAME", "dlmalloc (default), or the textbook's implicit, explicit or segregated", setAllocator},
	{"bits", "N", "word size: 32 (default) or 64", func(s *Settings, v string) error { return positive(&s.Heap.Bits, v) }},
	{"align", "N", "alignment, up to 64 (default two words, but 8 in dlmalloc 2.8.3)", func(s *Settings, v string) error {
		return positive(&s.Heap.Align, v)
	}},
	{"dlmalloc", "VERSION", "2.8.3 (default) or 2.8.6", func(s *Settings, v string) error { return anyText(&s.Heap.Version, v) }},
	{"footers", "", "dlmalloc: put a check value after each live chunk", func(s *Settings, v string) error { return yesOrNo(&s.Heap.Footers, v) }},
	{"fit", "POLICY", "textbook: first (default), next, best or worst", func(s *Settings, v string) error { return anyText(&s.Textbook.Fit, v) }},
	{"order", "ORDER", "textbook: lifo (default) or address, for a free list", func(s *Settings, v string) error { return anyText(&s.Textbook.Order, v) }},
	{"tags", "TAGS", "textbook: both (default), free-footer or header", func(s *Settings, v string) error { return anyText(&s.Textbook.Tags, v) }},
	{"coalesce", "", "textbook: merge free neighbours (on unless =false)", func(s *Settings, v string) error {
		return inverted(&s.Textbook.NoCoalescing, v)
	}},
	{"grow", "SIZE", "textbook: the least that the heap grows by (default 4096)", func(s *Settings, v string) error {
		return positive(&s.Textbook.Grow, v)
	}},
	{"arena", "SIZE", "memory of the simulated machine (default 1GiB)", func(s *Settings, v string) error {
		return positive(&s.Heap.Arena, v)
	}},
	{"limit", "SIZE", "the most that the system hands out", func(s *Settings, v string) error { return positive(&s.Heap.Limit, v) }},
	{"mmap", "", "the system has mmap as well as sbrk (on unless =false)", func(s *Settings, v string) error { return inverted(&s.Heap.NoMmap, v) }},
	{"guard", "N", "guard bytes after each block (default 8; 0 for a trace)", setGuard},
	{"raw", "", "no tracker: mistakes reach the allocator as they would in C", func(s *Settings, v string) error { return yesOrNo(&s.Raw, v) }},
	{"fill", "", "fill new blocks with 0xCD, freed ones with 0xDD (on for a script)", setFill},
	{"quarantine", "SIZE", "hold back this much freed memory, to catch unchecked writes", func(s *Settings, v string) (err error) {
		s.Quarantine, err = ParseSize(v)
		return err
	}},
	{"stack-depth", "N", "frames to keep for each call", func(s *Settings, v string) error { return positive(&s.StackDepth, v) }},
	{"history", "N", "freed blocks to remember (default 16384)", func(s *Settings, v string) error { return positive(&s.History, v) }},
	{"max-findings", "N", "mistakes to keep; more are counted (default 100000)", func(s *Settings, v string) error {
		return positive(&s.MaxFindings, v)
	}},
	{"fail-at", "N", "make the Nth allocating call fail", func(s *Settings, v string) error { return positive(&s.FailAt, v) }},
	{"stop-at", "ID", "stop at the call that would allocate this block", func(s *Settings, v string) error { return positive(&s.StopAt, v) }},
	{"ignore", "RULE", "drop findings, as in leak or kind=leak,site=f.star:3,size=1-64", addRule},
}

// onlyFor has the allocators that a setting means something to, unless that is all.
var onlyFor = func() map[string][]string {
	dlmalloc, all := []string{"dlmalloc"}, []string{"implicit", "explicit", "segregated"}
	return map[string][]string{
		"dlmalloc": dlmalloc, "footers": dlmalloc, "fit": all, "order": all[1:], "tags": all, "coalesce": all, "grow": all,
	}
}()

// Allocators returns those that the setting means something to, or nil for all.
func (s Setting) Allocators() []string { return onlyFor[s.Name] }

// Validate reports what is wrong with a value, whatever the other settings are.
func (s Setting) Validate(value string) error { return s.apply(new(Settings), value) }

func (s Setting) apply(settings *Settings, value string) error {
	if value = strings.TrimSpace(value); value == "" {
		return errors.New("the value is empty")
	}
	return s.set(settings, value)
}

// Resolve applies lists of choices in order, so that the last one wins. A list
// that chooses the allocator drops what earlier ones said of another. Any other
// setting that means nothing to the allocator is refused.
func Resolve(lists ...[]Choice) (Settings, error) {
	var s Settings
	allocator, chooser := chosenAllocator(lists)
	if err := setAllocator(&s, allocator); err != nil {
		return s, fmt.Errorf("allocator: %w", err)
	}
	for n, choices := range lists {
		for _, choice := range choices {
			i := slices.IndexFunc(Table, func(setting Setting) bool { return setting.Name == choice.Name })
			var err error
			switch allocators := onlyFor[choice.Name]; {
			case i < 0:
				return s, fmt.Errorf("there is no setting %q", choice.Name)
			case allocators == nil || slices.Contains(allocators, allocator):
				err = Table[i].apply(&s, choice.Value)
			case n >= chooser:
				err = fmt.Errorf("this means nothing to the allocator %s; it is for %s", allocator, english.WordSeries(allocators, "or"))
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
			if value := strings.TrimSpace(choice.Value); choice.Name == "allocator" && value != "" {
				allocator, chooser, named = value, n, true
			} else if choice.Name == "fit" && !named {
				allocator, chooser = "implicit", n
			}
		}
	}
	return allocator, chooser
}

func setAllocator(s *Settings, name string) error {
	switch list := textbook.List(name); list {
	case "dlmalloc":
		s.Textbook.List = ""
	case textbook.Implicit, textbook.Explicit, textbook.Segregated:
		s.Textbook.List = list
	default:
		return fmt.Errorf("%q is none of dlmalloc, implicit, explicit and segregated", name)
	}
	return nil
}
