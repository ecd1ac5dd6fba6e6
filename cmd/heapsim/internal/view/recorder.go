package view

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Range says which calls to record. The zero value is all of them.
type Range struct {
	First, Last int // from 1, and both included
	MaxCalls    int // a run with more in the range is refused
}

// DefaultMaxCalls makes a page of 10 to 30 MB.
const DefaultMaxCalls = 100_000

// largestPage is the most that the batches may take, well below the longest string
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
	tables   *tables
	calls    int // made so far, recorded or not
	batch    *batch
	next     *batch // to take over at the next call, if there is one
	size     int    // of the packed batches

	blocks map[heap.Addr]*block // the live ones
	serial int                  // of the latest
	sites  map[tracker.SiteID]*shownSite

	results
	sourceFiles
	ignores    func(*machine.Step) bool
	explaining bool
	onlyCounts bool
}

func newRecorder(file string, wanted Range, stop context.CancelCauseFunc) *recorder {
	wanted = Range{max(1, wanted.First), cmp.Or(wanted.Last, math.MaxInt), cmp.Or(wanted.MaxCalls, DefaultMaxCalls)}
	r := &recorder{file: file, wanted: wanted, stop: stop}
	r.Recording = Recording{Title: words.Printable(filepath.Base(file)), First: wanted.First, Last: wanted.First - 1, Freed: map[int]int{}}
	r.Timeline.Stride = 1
	return r
}

// watch starts on a machine that has not been used.
func (r *recorder) watch(m *machine.Machine) {
	r.machine, r.narrator = m, explain.New(m)
	r.Settings, r.Format = describe(m), formatOf(m.Heap)
	r.narrator.OmitWords, r.sites = true, map[tracker.SiteID]*shownSite{}
	m.Watch(r.record)
	m.Eventless = r.onlyCounts
	r.startOver()
}

// startOver forgets every block.
func (r *recorder) startOver() {
	r.blocks = map[heap.Addr]*block{}
	r.startTables()
}

// startTables takes the heap as it is, if the next call is one to record.
func (r *recorder) startTables() {
	if r.records(r.calls + 1) {
		r.tables = newTables(r.machine, r.blocks)
		r.prepareBatch()
	}
}

func (r *recorder) records(call int) bool {
	return r.err == nil && !r.onlyCounts && r.wanted.First <= call && call <= r.wanted.Last
}

func (r *recorder) prepareBatch() { r.next = newBatch(r.calls+1, r.tables, r.gauges()) }

// packBatch packs the present batch, if there is one.
func (r *recorder) packBatch() {
	if r.batch == nil {
		return
	}
	packed := r.batch.pack()
	r.Batches, r.size = append(r.Batches, packed), r.size+len(packed.Packed)
	if r.size > largestPage {
		r.fail(fmt.Errorf("the page passes %s by call %d; choose fewer calls with --calls", humanize.IBytes(largestPage), r.Last))
	}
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
	if r.calls++; r.calls-r.First == r.wanted.MaxCalls && r.calls <= r.wanted.Last {
		r.fail(&TooManyCalls{r.wanted})
	}
	if r.onlyCounts {
		return
	}
	r.noteFindings(step.Findings)
	r.followBlocks(step)
	if r.calls == r.wanted.First-1 {
		r.startTables()
	} else if r.records(r.calls) {
		r.recordCall(step)
	}
}

func (r *recorder) recordCall(step *machine.Step) {
	if r.next != nil {
		r.packBatch()
		r.batch, r.next = r.next, nil
	}
	narration := r.narrator.Narrate(step)
	site := r.siteOf(step.Site)
	r.noteFirstCall(site.place)
	r.batch.startCall()
	r.recordDecisions(step, narration.Sentences)
	r.batch.latest = call{
		Heading: narration.Heading, place: site.place, Site: site.text, Explained: r.explaining,
		Subject: r.subjectOf(step), Gauges: r.gauges(),
	}
	r.Last = r.calls
	r.Timeline.Add(r.batch.latest.Gauges.Live, r.batch.latest.Gauges.Footprint)
	if r.batch.isFull() {
		r.prepareBatch()
	}
}

// recordDecisions makes one of each sentence, with the changes of that sentence's events.
func (r *recorder) recordDecisions(step *machine.Step, sentences []explain.Sentence) {
	if len(sentences) == 0 {
		sentences = []explain.Sentence{{Text: "nothing changes", To: len(step.Events)}}
	}
	r.tables.begin(step)
	var d shownDecision
	for i, sentence := range sentences {
		d = shownDecision{sentence.Text, sentence.Mistake, d.about[:0], d.bins[:0], d.followed[:0]}
		for _, s := range sentence.Chunks {
			d.about = append(d.about, uint64(s.Chunk))
			r.tables.renameAt(uint64(s.Chunk))
		}
		for _, ev := range step.Events[sentence.From:sentence.To] {
			r.tables.apply(ev)
			d.lightUp(r.narrator.Locate(ev))
		}
		if i == 0 && step.Op.Stores() || i == len(sentences)-1 && !step.Op.Stores() {
			r.tables.finish()
		}
		r.tables.settle()
		r.batch.addDecision(&d, &r.tables.log)
	}
}

// subjectOf returns an address in the chunk that a call returned or was given.
func (r *recorder) subjectOf(step *machine.Step) uint64 {
	p := step.Call.Ptr
	if len(step.Ptrs) > 0 {
		p = step.Ptrs[0]
	} else if step.Op.Allocates() && !step.Result.Ptr.IsNull() {
		p = step.Result.Ptr
	} else if block, ok := r.machine.Tracker.Lookup(p); ok {
		return uint64(block.Addr)
	}
	return uint64(p.Addr())
}

// recordLastCheck adds the findings of the run's end to its last call, if the page has that.
func (r *recorder) recordLastCheck(findings []tracker.Finding) {
	if len(findings) == 0 || r.batch == nil || r.Last != r.calls {
		return
	}
	for _, f := range findings {
		r.tables.markFinding(f)
	}
	text := "the run is over, and a last check has " + words.Count(len(findings), "more finding")
	r.batch.addDecision(&shownDecision{text: text, mistake: true}, &r.tables.log)
}

// gauges counts the bytes that were asked for. A raw machine has no record of
// those, so there it counts whole chunks.
func (r *recorder) gauges() gauges {
	m := r.machine
	if asked, known := m.AskedBytes(); known {
		return gauges{asked, m.LiveBlocks(), m.Heap.Footprint()}
	}
	return gauges{r.tables.live.bytes, r.tables.live.chunks, m.Heap.Footprint()}
}

// TooManyCalls is the error for a run that has more calls than a page may.
type TooManyCalls struct{ Range Range }

func (e *TooManyCalls) Error() string {
	return fmt.Sprintf("more than %s are too many for one page", words.Count(e.Range.MaxCalls, "call"))
}

func (e *TooManyCalls) Unwrap() error { return machine.ErrLimit }
