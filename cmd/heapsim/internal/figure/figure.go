// Package figure draws a heap as a textbook does, in SVG: a strip of blocks with
// the values of their tags, and an arrow for each link. It uses no colour.
//
// [Of] reads the heap into boxes of cells (boxes.go), and of a large heap
// only some (select.go). [Figure.WriteSVG] breaks those into rows, finds each arrow
// a lane between the rows (layout.go), and writes the shapes (svg.go).
package figure

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// A Figure is a heap at one moment. It needs the machine no longer.
type Figure struct {
	title, subtitle string
	heads           []box // of the lists
	boxes           []box
	overview        *overview // nil if every block has a box
	notes           []string
}

// A box is a block, the head of a list, or a run of blocks that are left out.
type box struct {
	chunk     chunk.Chunk // what a link to it holds; 0 if none can lead here
	cells     []cell
	startsRow bool
}

// A cell is one part of a box. It has three lines of text.
type cell struct {
	caption, value, note string
	look                 look
	words                uint64 // of memory, to give a larger part more room
	damaged              bool
	link                 chunk.Chunk
	backwards            bool // the link
	payload              heap.Addr
	id                   uint64 // of a block that has no name yet
}

type look uint8

const (
	plain look = iota
	shaded
	hatched
	omitted
)

// namingCalls is how long a block may take to get its name, as one does that is
// made for a list or a tuple.
const namingCalls = 64

// Of runs drive, and returns the figure of the heap after the given call, or at the
// end if call is 0. If the run has too few calls, there is no figure.
func Of(ctx context.Context, drive view.Driver, call int) (f *Figure, calls int, outcome *report.Outcome, err error) {
	var m *machine.Machine
	var focus heap.Addr // of the latest call
	learnNames := func() {
		if call > 0 && f != nil && calls <= call+namingCalls {
			f.learnNames(m)
		}
	}
	atEnd := func() {
		learnNames()
		if call == 0 {
			f = newFigure(m, "At the end, after "+words.Count(calls, "call"), focus, "")
		}
	}
	afterCall := func(number int, step *machine.Step) {
		calls, focus = number, step.Call.Ptr.Addr()
		name := ""
		if step.Op.Allocates() && !step.Result.Ptr.IsNull() {
			focus, name = step.Result.Ptr.Addr(), step.Target
		}
		learnNames()
		if number == call {
			f = newFigure(m, fmt.Sprintf("After call %s: %v", words.Comma(number), &step.Call), focus, name)
		}
	}
	outcome, err = view.Look(ctx, drive, func(started *machine.Machine) { m, started.OnClose = started, atEnd }, afterCall)
	return f, calls, outcome, errors.Join(err, ctx.Err())
}

// newFigure reads the heap of m. If that is large, the blocks around focus are
// among those that are drawn. If there is a name, the block at focus is about to get it.
func newFigure(m *machine.Machine, title string, focus heap.Addr, name string) *Figure {
	r := &reader{m, draw.NewSurvey(m), focus, name}
	f := &Figure{title: title}
	f.boxes, f.overview = r.selectBoxes()
	f.heads = r.heads(f.boxes)
	f.subtitle = fmt.Sprintf("%s; %d-byte words; a heap of %s", m.Heap.Describe().Name, m.Heap.Layout().Word, words.Count(m.Heap.Footprint(), "byte"))
	f.notes = f.legend(m.Heap)
	for _, fault := range r.survey.Damage(faultsShown, "fault") {
		f.notes = append(f.notes, "! "+fault)
	}
	return f
}

// learnNames names the blocks that had no name, and are still live. A script
// stores a pointer only after the call that made it.
func (f *Figure) learnNames(m *machine.Machine) {
	for _, b := range f.boxes {
		for i := range b.cells {
			if c := &b.cells[i]; c.id != 0 {
				if block, ok := m.Tracker.StatusAt(c.payload); ok && block.ID == c.id {
					c.name(m.Label(c.payload))
				}
			}
		}
	}
}

func (c *cell) name(name string) {
	if name != "" {
		c.value = name
	}
	if name != "" && !strings.HasPrefix(name, "#") {
		c.id = 0
	}
}

// legend explains only what the figure has.
func (f *Figure) legend(a heap.Allocator) []string {
	if len(f.boxes) == 0 {
		return []string{"The heap is empty."}
	}
	terms := parts.TermsOf(a)
	var flags []string
	for _, flag := range flagsOf(a) {
		flags = append(flags, flag.Name)
	}
	tags := fmt.Sprintf("A %s reads size/bit, where 1 means %s.", terms.Head, flags[0])
	if len(flags) > 1 {
		tags = fmt.Sprintf("A %s reads size/bits, where the left bit means %s, and the right one %s.", terms.Head, flags[0], flags[1])
	}
	lines := []string{tags}
	if l := a.Layout(); l.PayloadOffset > l.Word {
		lines = append(lines, fmt.Sprintf("A %s's address is one word before its %s.", terms.Chunk, terms.Head))
	}
	looks := "Shaded parts are " + terms.Live + ". Widths are not to scale."
	if len(f.heads) > 0 {
		looks += " Arrows are links; dashed ones lead back."
	}
	return append(lines, looks)
}
