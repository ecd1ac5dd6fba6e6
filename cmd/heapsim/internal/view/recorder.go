package view

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/tracker"
)

// Range says which calls to record. The zero value is all of them.
type Range struct {
	First, Last int // from 1, and both included
	MaxCalls    int // a run with more in the range is refused
}

// DefaultMaxCalls makes a page of 10 to 30 MB.
const DefaultMaxCalls = 100_000

// largestPage is the most that the reels may take, well below the longest string
// that a browser can hold.
const largestPage = 256 << 20

// recorder watches a machine and fills a recording.
type recorder struct {
	Recording
	file   string
	wanted Range
	stop   context.CancelCauseFunc // ends the run
	err    error                   // why it was ended

	machine  *machine.Machine
	narrator *explain.Narrator
	board    *board
	calls    int // made so far, recorded or not
	reel     *reel
	next     *reel // to take over at the next call, if there is one
	size     int   // of the packed reels

	results
	sourceFiles
	ignores    func(*machine.Step) bool
	explaining bool
}

func newRecorder(file string, wanted Range, stop context.CancelCauseFunc) *recorder {
	wanted = Range{max(1, wanted.First), cmp.Or(wanted.Last, math.MaxInt), cmp.Or(wanted.MaxCalls, DefaultMaxCalls)}
	r := &recorder{file: file, wanted: wanted, stop: stop}
	r.Recording = Recording{Title: words.Printable(filepath.Base(file)), First: wanted.First, Last: wanted.First - 1, Timeline: timeline{Stride: 1}}
	return r
}

// watch starts on a machine that has not been used.
func (r *recorder) watch(m *machine.Machine) {
	r.machine, r.narrator = m, explain.New(m)
	r.Settings, r.Format = describe(m), formatOf(m.Heap)
	m.Watch(r.record)
	r.startOver()
}

// startOver takes the heap as it is, if the next call is one to record.
func (r *recorder) startOver() {
	r.born = map[uint64]int{}
	if r.records(r.calls + 1) {
		r.board = newBoard(r.machine)
		r.prepareReel()
	}
}

func (r *recorder) records(call int) bool {
	return r.err == nil && r.wanted.First <= call && call <= r.wanted.Last
}

func (r *recorder) prepareReel() {
	r.next = &reel{Start: r.board.whole(), Gauges: r.gauges(), Calls: []call{}, first: r.calls + 1}
}

// packReel packs the present reel, if there is one.
func (r *recorder) packReel() {
	if r.reel == nil {
		return
	}
	packed, err := r.reel.pack()
	r.Reels, r.size = append(r.Reels, packed), r.size+len(packed.Packed)
	if r.size > largestPage {
		err = fmt.Errorf("the page passes %s by call %d; choose fewer calls with --calls", humanize.IBytes(largestPage), r.Last)
	}
	r.fail(err)
}

func (r *recorder) fail(err error) {
	if err != nil && r.err == nil {
		r.err = err
		r.stop(err)
	}
}

func (r *recorder) record(step *machine.Step) {
	if r.ignores != nil && r.ignores(step) {
		return
	}
	r.calls++
	r.noteFindings(step.Findings)
	switch {
	case r.calls == r.wanted.First-1:
		r.startOver()
	case !r.records(r.calls):
	case r.calls-r.First == r.wanted.MaxCalls:
		r.fail(&TooManyCalls{r.wanted})
	default:
		r.recordCall(step)
	}
}

func (r *recorder) recordCall(step *machine.Step) {
	if r.next != nil {
		r.packReel()
		r.reel, r.next = r.next, nil
	}
	c := r.tell(step)
	r.reel.add(c)
	r.Last = r.calls
	r.Timeline.add(r.calls-r.First, c.Gauges)
	if step.Op.Allocates() {
		for _, p := range append([]tracker.Ptr{step.Result.Ptr}, step.Ptrs...) {
			r.born[p.ID()] = r.calls
		}
	}
	if r.reel.isFull() {
		r.prepareReel()
	}
}

// tell makes a decision of each sentence, with the changes of that sentence's events.
func (r *recorder) tell(step *machine.Step) call {
	narration := r.narrator.Narrate(step)
	site := r.machine.Tracker.Frames(step.Site)
	c := call{Heading: narration.Heading, place: r.placeOfCall(site), Site: where(site), Explained: r.explaining}
	sentences := narration.Sentences
	if len(sentences) == 0 {
		sentences = []explain.Sentence{{Text: "nothing changes", To: len(step.Events)}}
	}
	r.board.begin(step)
	for i, sentence := range sentences {
		d := moment{Text: sentence.Text, Mistake: sentence.Mistake}
		for _, s := range sentence.Chunks {
			d.About = append(d.About, uint64(s.Chunk))
		}
		for _, ev := range step.Events[sentence.From:sentence.To] {
			r.board.apply(ev)
			r.point(&d, ev)
		}
		if i == 0 && step.Op.Stores() || i == len(sentences)-1 && !step.Op.Stores() {
			r.board.finish()
		}
		d.Changes = r.board.take()
		c.Decisions = append(c.Decisions, d)
	}
	c.Subject, c.Gauges = r.subjectOf(step), r.gauges()
	return c
}

// point notes where in the bins an event took place.
func (r *recorder) point(d *moment, ev event.Event) {
	visit := func(bin bins.Bin) {
		if !slices.Contains(d.Bins, int(bin)) {
			d.Bins = append(d.Bins, int(bin))
		}
	}
	switch e := ev.(type) {
	case decision.Missed:
		if e.Source == decision.FromExactBin || e.Source == decision.FromTree {
			visit(e.Bin)
		}
	case bins.Searching:
		visit(e.Bin)
	case event.Listed:
		visit(bins.Bin(e.List))
	case event.Unlisted:
		visit(bins.Bin(e.List))
	case bins.Stepped:
		visit(bins.For(e.From.Size))
		d.Followed = append(d.Followed, r.board.fieldAddr(e.From.Chunk, e.Side))
	}
}

// subjectOf returns an address in the chunk that a call returned or was given.
func (r *recorder) subjectOf(step *machine.Step) uint64 {
	p := step.Call.Ptr
	if len(step.Ptrs) > 0 {
		p = step.Ptrs[0]
	} else if step.Op.Allocates() && !step.Result.Ptr.IsNull() {
		p = step.Result.Ptr
	}
	if block, ok := r.machine.Tracker.Lookup(p); ok {
		return uint64(block.Addr)
	}
	return uint64(p.Addr())
}

// gauges counts the bytes that were asked for. A raw machine has no record of
// those, so there it counts whole chunks.
func (r *recorder) gauges() gauges {
	stats := r.machine.Stats()
	if r.machine.Settings.Raw {
		return gauges{r.board.live.bytes, r.board.live.chunks, stats.Footprint}
	}
	return gauges{stats.ActiveBytes, stats.ActiveBlocks, stats.Footprint}
}

// TooManyCalls is the error for a run that has more calls than a page may.
type TooManyCalls struct{ Range Range }

func (e *TooManyCalls) Error() string {
	return fmt.Sprintf("more than %s are too many for one page", words.Count(e.Range.MaxCalls, "call"))
}

func (e *TooManyCalls) Unwrap() error { return machine.ErrLimit }
