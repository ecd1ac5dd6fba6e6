package textbook

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap/internal/system"
)

// List is how the free blocks are found.
type List string

// The lists.
const (
	Implicit   List = "implicit"   // by walking every block, allocated ones too
	Explicit   List = "explicit"   // in one doubly linked list
	Segregated List = "segregated" // in a list for each power of two
)

// Fit is the placement policy: which of the free blocks a request gets.
type Fit string

// The policies. A tie goes to the block that is visited first.
const (
	FirstFit Fit = "first" // the first that is big enough
	NextFit  Fit = "next"  // the same, from where the last search stopped
	BestFit  Fit = "best"  // the smallest that is big enough
	WorstFit Fit = "worst" // the largest
)

// Order is where a free block enters its list.
type Order string

// The orders.
const (
	LIFO      Order = "lifo"    // at the front, in constant time
	ByAddress Order = "address" // in address order, which takes a search
)

// Tags is which boundary tags a block has.
type Tags string

// The tags, in the order in which each mends the last.
const (
	// HeaderOnly gives no way to find the block before, so free coalesces forwards only.
	HeaderOnly Tags = "header"
	// Both ends every block with a footer, which the next block can find.
	Both Tags = "both"
	// FreeFooter keeps the footer for free blocks, the only ones whose size a
	// neighbour needs. Bit 1 of a header says that the block before is allocated.
	FreeFooter Tags = "free-footer"
)

// DefaultGrow is the book's CHUNKSIZE.
const DefaultGrow = 4096

// Options choose the allocator and the machine. The zero value is the book's
// implicit list with first fit, with 32-bit words in a 1 GiB arena.
type Options struct {
	List         List
	Fit          Fit
	Order        Order // not for Implicit
	Tags         Tags
	NoCoalescing bool
	Grow         uint64 // the least that the heap grows by

	Bits  int // 32 or 64
	Align int // a power of two from one word to 64; by default two words

	// These are as in [heap.Options].
	Arena        uint64
	Memory       []byte
	Discard      func(pages []byte) error
	Limit        uint64
	SkipPayloads bool
}

// Resolve returns the options with every default filled in, or an error that
// names those that are wrong.
func (o Options) Resolve() (Options, error) {
	o.Bits, o.Grow = cmp.Or(o.Bits, 32), cmp.Or(o.Grow, DefaultGrow)
	o.Align = cmp.Or(o.Align, o.Bits/4)
	var arenaErr, orderErr error
	o.Arena, arenaErr = system.ArenaSize(o.Bits, o.Arena, o.Memory)
	listErr := choose(&o.List, "list", Implicit, Explicit, Segregated)
	if o.List != Implicit {
		orderErr = choose(&o.Order, "order", LIFO, ByAddress)
	} else if o.Order != "" {
		orderErr = errors.New("order means nothing to an implicit list, which has no links")
	}
	err := cmp.Or(arenaErr, listErr, orderErr,
		choose(&o.Fit, "fit", FirstFit, NextFit, BestFit, WorstFit), choose(&o.Tags, "tags", Both, FreeFooter, HeaderOnly))
	switch {
	case err != nil:
	case o.Align < o.Bits/8 || o.Align > 64 || bits.OnesCount(uint(o.Align)) != 1:
		err = fmt.Errorf("the alignment must be a power of two from %d to 64, not %d", o.Bits/8, o.Align)
	case o.Grow > o.Arena:
		err = fmt.Errorf("grow is %d bytes, which is more than the arena has", o.Grow)
	case o.Limit != 0 && o.Limit < o.startSize():
		err = fmt.Errorf("a limit of %d bytes has no room for the prologue and the epilogue", o.Limit)
	}
	return o, err
}

// choose gives a setting the first of its values if it has none.
func choose[T ~string](setting *T, name string, values ...T) error {
	if *setting = cmp.Or(*setting, values[0]); slices.Contains(values, *setting) {
		return nil
	}
	var words []string
	for _, value := range values {
		words = append(words, string(value))
	}
	return fmt.Errorf("the %s must be %s, not %q", name, english.WordSeries(words, "or"), *setting)
}

// startSize is the padding, the prologue and the epilogue. The padding is what
// makes the first payload aligned.
func (o Options) startSize() uint64 { return chunk.RoundUp(uint64(o.Bits/2), uint64(o.Align)) }

func (o Options) layout() chunk.Layout {
	word, align := uint64(o.Bits/8), uint64(o.Align)
	l := chunk.Layout{
		Word: word, Align: align, Overhead: word, MaxWord: math.MaxUint64 >> (64 - o.Bits),
		PayloadOffset: word, FlagBits: allocated | prevAllocated,
	}
	whileFree := word // a block must have room for what it holds once it is freed
	switch o.Tags {
	case Both:
		l.Footers, l.Overhead, whileFree = true, 2*word, 2*word
	case FreeFooter:
		l.PrevFlag, whileFree = prevAllocated, 2*word
	}
	if o.List != Implicit {
		whileFree += 2 * word
	}
	l.MinSize = chunk.RoundUp(max(l.Overhead+1, whileFree), align)
	l.MaxRequest = l.MaxWord - 4*l.MinSize + 1
	return l
}
