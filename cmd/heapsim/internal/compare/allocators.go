package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

const dlmalloc = "dlmalloc"

// An Allocator has the settings in which rows differ. Those that mean nothing to
// it are zero.
type Allocator struct {
	Kind         string         `json:"allocator"`
	Version      heap.Version   `json:"dlmalloc,omitempty"`
	Bits         int            `json:"bits"`
	Fit          textbook.Fit   `json:"fit"` // "dlmalloc" for dlmalloc
	Order        textbook.Order `json:"order,omitempty"`
	Tags         textbook.Tags  `json:"tags,omitempty"`
	NoCoalescing bool           `json:"no_coalescing,omitempty"`
}

func allocatorOf(s *machine.Settings) Allocator {
	if t := &s.Textbook; s.IsTextbook() {
		return Allocator{Kind: string(t.List), Bits: t.Bits, Fit: t.Fit, Order: t.Order, Tags: t.Tags, NoCoalescing: t.NoCoalescing}
	}
	return Allocator{Kind: dlmalloc, Version: s.Heap.Version, Bits: s.Heap.Bits, Fit: dlmalloc}
}

// ladder is the textbook's way from the simplest allocator to a real one.
var ladder = []Allocator{
	{Kind: "implicit"},
	{Kind: "implicit", Fit: textbook.NextFit},
	{Kind: "implicit", Fit: textbook.BestFit},
	{Kind: "explicit"},
	{Kind: "segregated"},
	{Kind: dlmalloc},
}

// everything has the ladder and, beside each step, what else can be varied there.
var everything = []Allocator{
	{Kind: "implicit"},
	{Kind: "implicit", Fit: textbook.NextFit},
	{Kind: "implicit", Fit: textbook.BestFit},
	{Kind: "implicit", Fit: textbook.WorstFit},
	{Kind: "implicit", NoCoalescing: true},
	{Kind: "implicit", Tags: textbook.HeaderOnly},
	{Kind: "implicit", Tags: textbook.FreeFooter},
	{Kind: "explicit"},
	{Kind: "explicit", Order: textbook.ByAddress},
	{Kind: "explicit", Fit: textbook.BestFit},
	{Kind: "segregated"},
	{Kind: "segregated", Fit: textbook.BestFit},
	{Kind: dlmalloc, Version: heap.V283, Bits: 32},
	{Kind: dlmalloc, Version: heap.V286, Bits: 32},
	{Kind: dlmalloc, Version: heap.V283, Bits: 64},
	{Kind: dlmalloc, Version: heap.V286, Bits: 64},
}

// rivals returns the allocators to set beside a baseline.
func (a Allocator) rivals(options Options) (rivals []Allocator) {
	list := ladder
	if options.All {
		list = everything
	}
	shared := a.withFlags(options.Chosen)
	for _, other := range list {
		if other = other.completedFrom(shared); other != a && !slices.Contains(rivals, other) {
			rivals = append(rivals, other)
		}
	}
	return rivals
}

// checkWords refuses a misspelt word, such as that of --tags. The baseline would
// not, if the flag is for other rows.
func checkWords(chosen []machine.Choice) error {
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(c machine.Choice) bool {
		setting := machine.Lookup(c.Name)
		return setting.Allocators == nil || setting.Values == nil
	})
	_, listsErr := settingsFor("explicit", chosen).Textbook.Resolve()
	_, binsErr := settingsFor(dlmalloc, chosen).Heap.Resolve()
	return cmp.Or(listsErr, binsErr)
}

// settingsFor applies those of the user's choices that suit a kind of allocator.
func settingsFor(kind string, chosen []machine.Choice) machine.Settings {
	settings, _ := machine.Resolve(chosen, []machine.Choice{{Name: "allocator", Value: kind}}) // the flags have parsed their values
	return settings
}

// withFlags adds what the user has chosen for other kinds of allocator.
func (a Allocator) withFlags(chosen []machine.Choice) Allocator {
	lists, bins := settingsFor("explicit", chosen), settingsFor(dlmalloc, chosen)
	a.Tags, a.Order, a.Version = cmp.Or(a.Tags, lists.Textbook.Tags), cmp.Or(a.Order, lists.Textbook.Order), cmp.Or(a.Version, bins.Heap.Version)
	a.NoCoalescing = a.NoCoalescing || lists.Textbook.NoCoalescing
	return a
}

// completedFrom takes what a leaves open from the baseline, all but the fit.
func (a Allocator) completedFrom(baseline Allocator) Allocator {
	a.Bits = cmp.Or(a.Bits, baseline.Bits)
	if a.Kind == dlmalloc {
		a.Version, a.Fit = cmp.Or(a.Version, baseline.Version, heap.V283), dlmalloc
		return a
	}
	a.Fit, a.Tags = cmp.Or(a.Fit, textbook.FirstFit), cmp.Or(a.Tags, baseline.Tags, textbook.Both)
	a.NoCoalescing = a.NoCoalescing || baseline.NoCoalescing
	if a.Kind != "implicit" {
		a.Order = cmp.Or(a.Order, baseline.Order, textbook.LIFO)
	}
	return a
}

// choices returns those that make a.
func (a Allocator) choices() []machine.Choice {
	return []machine.Choice{
		{Name: "allocator", Value: a.Kind}, {Name: "bits", Value: fmt.Sprint(a.Bits)}, {Name: "dlmalloc", Value: string(a.Version)},
		{Name: "fit", Value: string(a.Fit)}, {Name: "order", Value: string(a.Order)}, {Name: "tags", Value: string(a.Tags)},
		{Name: "coalesce", Value: fmt.Sprint(!a.NoCoalescing)},
	}
}

// forRow lets a row drop the choices that are for other rows. No row but the
// baseline takes the user's fit, so there that one must suit.
func forRow(row *Row, chosen []machine.Choice) []machine.Choice {
	if chosen = slices.Clone(chosen); !row.Baseline {
		chosen = append(chosen, row.choices()...)
	}
	for i := range chosen {
		chosen[i].Optional = !row.Baseline || chosen[i].Name != "fit"
	}
	return chosen
}

// Name returns a name such as "implicit, best fit".
func (a Allocator) Name() string { return strings.Join(a.nameParts(), ", ") }

// nameParts has what differs from the defaults, or else the default fit.
func (a Allocator) nameParts() []string {
	if a.Kind == dlmalloc {
		return []string{"dlmalloc " + string(a.Version), fmt.Sprint(a.Bits, " bits")}
	}
	var details []string
	if a.Order == textbook.ByAddress {
		details = append(details, "address order")
	}
	details = append(details, a.blockDetails()...)
	if a.Fit != textbook.FirstFit || details == nil {
		details = slices.Insert(details, 0, string(a.Fit)+" fit")
	}
	return slices.Insert(details, 0, a.Kind)
}

// blockDetails names the tags and the coalescing, unless they are the defaults.
func (a Allocator) blockDetails() (details []string) {
	if a.Tags != textbook.Both {
		details = append(details, string(a.Tags)+" tags")
	}
	if a.NoCoalescing {
		details = append(details, "no coalescing")
	}
	return details
}

// without returns a with the defaults in place of the tags and the coalescing
// that it has in common with shared.
func (a Allocator) without(shared Allocator) Allocator {
	if a.Tags == shared.Tags {
		a.Tags = textbook.Both
	}
	a.NoCoalescing = a.NoCoalescing && !shared.NoCoalescing
	return a
}
