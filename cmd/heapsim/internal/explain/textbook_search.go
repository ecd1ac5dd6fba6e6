package explain

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap/textbook"
)

// bookSearch is what has been told of the search in one list.
type bookSearch struct {
	textbook.Searching
	started bool // this list is not the first
	visits  int
}

func (t *book) searching(e textbook.Searching) {
	lead, list := "", "the implicit list"
	if e.List >= 0 {
		list = t.listName(e.List)
	}
	if t.options.List == textbook.Segregated {
		class := fmt.Sprintf("%s (sizes %s)", list, parts.Sizes(t.machine.Heap.Describe(), e.List))
		if lead, list = "its size class is "+class, "it"; t.search.started {
			lead = "the next size class that has a free block is " + class
		}
	}
	t.search = bookSearch{Searching: e, started: true}
	if _, isEmpty := accept[textbook.Searched](t.story); isEmpty && lead != "" {
		t.say("%s, which is empty", lead)
		return
	} else if isEmpty {
		t.say("%s is empty", list)
		return
	} else if lead != "" {
		lead += ": "
	}
	switch fit := t.options.Fit; {
	case e.From != 0:
		t.say("%snext fit searches %s from %v, where the last search left off", lead, list, e.From)
	case fit == textbook.BestFit:
		t.say("%sbest fit searches %s for the smallest free block that fits", lead, list)
	case fit == textbook.WorstFit:
		t.say("%sworst fit searches %s for the largest free block", lead, list)
	default:
		t.say("%s%s fit searches %s from the beginning", lead, fit, list)
	}
}

func (t *book) visited(e textbook.Visited) {
	lead := ""
	if t.wrapsAt(e) {
		lead, t.search.From = "wrap round to the beginning; ", 0
	}
	if t.search.visits++; !e.Free {
		t.say("%s%s", lead, t.passAllocated(e))
		return
	}
	verdict := "big enough"
	switch fit := t.options.Fit; {
	case e.Size < t.need:
		verdict = "too small"
	case fit == textbook.BestFit && e.Size == t.need:
		verdict = "an exact fit, which nothing can beat"
	case fit == textbook.BestFit:
		verdict = either(e.Best, "the best fit so far", "big enough, but no better")
	case fit == textbook.WorstFit:
		verdict = either(e.Best, "the largest so far", "big enough, but no larger")
	}
	if t.options.List == textbook.Implicit {
		verdict = either(e.Size < t.need, "free, but ", "free, and ") + verdict
	}
	t.say("%s%s is %s", lead, t.span(e.Span), verdict)
}

// wrapsAt reports whether next fit has gone back to the start of a list that is
// in address order. In any other, the addresses do not show it.
func (t *book) wrapsAt(e textbook.Visited) bool {
	return t.options.Order != textbook.LIFO && e.Chunk < t.search.From
}

// passAllocated words a run of allocated blocks, from the one just read.
func (t *book) passAllocated(e textbook.Visited) string {
	var names []string
	for {
		t.concerns(e.Span)
		names = append(names, t.visitedName(e.Chunk))
		next, ok := peek[textbook.Visited](t.story)
		if !ok || next.Free || t.wrapsAt(next) {
			break
		}
		t.next()
		t.search.visits++
		e = next
	}
	return english.WordSeries(names, "and") + english.PluralWord(len(names), " is", " are") + " allocated"
}

// visitedName is the label that a block had when the search passed it.
func (t *book) visitedName(c chunk.Chunk) string {
	switch t.layout.Payload(c) {
	case t.step.Call.Ptr.Addr():
		return cmp.Or(t.step.PtrName, c.String())
	case t.step.Result.Ptr.Addr(): // it was in quarantine
		return c.String()
	}
	return cmp.Or(t.label(c), c.String())
}

func (t *book) searched(e textbook.Searched) {
	visits := words.Count(e.Visited, "block") + " visited"
	if untold := e.Visited - t.search.visits; untold > 0 {
		visits = fmt.Sprintf("and so on for %s more; %s in all", words.Comma(untold), visits)
	}
	if e.Found.Size == 0 {
		t.say("%s, and no fit", visits)
	} else {
		t.say("%s: %s fit chooses %s", visits, t.options.Fit, t.span(e.Found))
	}
}
