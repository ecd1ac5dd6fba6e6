package view

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// largestPage is the most that the batches may take, well below the longest string
// that a browser can hold.
const largestPage = 256 << 20

// Recorder watches a machine and fills a recording. A [Driver] tells it what
// else there is to know of its run. It is for one goroutine at a time.
type Recorder struct {
	// Ignore, if set, picks calls to leave out. They must change nothing.
	Ignore func(*machine.Step) bool
	// Explained says whether the run wants its next calls explained. The page
	// explains them all, but a lesson dwells only on those.
	Explained bool
	// FaultLine is the line of the input to blame for the driver's error.
	FaultLine int

	Recording
	file      string
	wanted    Range
	start     func(*machine.Machine)               // startRecording, or what [Look] was given
	afterCall func(number int, step *machine.Step) // record, likewise
	stop      context.CancelCauseFunc              // ends the run
	err       error                                // why it was ended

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

	sourceIndex map[string]int // by file; -1 for one that the page does not list
	sourceBytes int64          // read from disk
	results
}

func newRecorder(file string, wanted Range) *Recorder {
	r := &Recorder{file: file, wanted: wanted, sourceIndex: map[string]int{}, results: results{groups: map[likeness]int{}}}
	r.Recording = Recording{Title: words.Printable(filepath.Base(file)), First: wanted.First, Last: wanted.First - 1, Freed: map[int]int{}}
	r.Timeline.Stride = 1
	return r
}

// Watch follows the calls of a machine that has not been used.
func (r *Recorder) Watch(m *machine.Machine) {
	r.start(m)
	m.Watch(func(step *machine.Step) {
		if r.Ignore == nil || !r.Ignore(step) {
			r.calls++
			r.afterCall(r.calls, step)
		}
	})
}

func (r *Recorder) startRecording(m *machine.Machine) {
	r.machine, r.narrator = m, explain.New(m)
	r.Settings, r.Format = describe(m), formatOf(m.Heap)
	r.narrator.OmitWords, r.sites = true, map[tracker.SiteID]*shownSite{}
	r.StartOver()
}

// StartOver forgets every block, for a machine that has been reset, as by an exec.
func (r *Recorder) StartOver() {
	r.blocks = map[heap.Addr]*block{}
	r.startTables()
}

// startTables takes the heap as it is, if the next call is one to record.
func (r *Recorder) startTables() {
	if r.records(r.calls + 1) {
		r.tables = newTables(r.machine, r.blocks)
		r.prepareBatch()
	}
}

func (r *Recorder) records(call int) bool { return r.err == nil && r.wanted.has(call) }

func (r *Recorder) prepareBatch() { r.next = newBatch(r.calls+1, r.tables, r.gauges()) }

// packBatch packs the present batch, if there is one.
func (r *Recorder) packBatch() {
	if r.batch == nil {
		return
	}
	packed := r.batch.pack()
	r.Batches, r.size = append(r.Batches, packed), r.size+len(packed.Packed)
	if r.size > largestPage {
		r.fail(fmt.Errorf("the page passes %s by call %d; choose fewer calls with --calls", humanize.IBytes(largestPage), r.Last))
	}
}

func (r *Recorder) fail(err error) {
	if r.err == nil {
		r.err = err
		r.stop(err)
	}
}

func (r *Recorder) record(number int, step *machine.Step) {
	if number-r.First == r.wanted.MaxCalls && r.wanted.has(number) {
		r.fail(&TooManyCalls{r.wanted})
	}
	r.noteFindings(step.Findings)
	r.followBlocks(step)
	if number == r.First-1 {
		r.startTables()
	} else if r.records(number) {
		r.recordCall(step)
	}
}

func (r *Recorder) recordCall(step *machine.Step) {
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
		Heading: narration.Heading, place: site.place, Site: site.text, Explained: r.Explained,
		Subject: r.subjectOf(step), Gauges: r.gauges(),
	}
	r.Last = r.calls
	r.Timeline.Add(r.batch.latest.Gauges.Live, r.batch.latest.Gauges.Footprint)
	if r.batch.isFull() {
		r.prepareBatch()
	}
}

// recordDecisions makes one of each sentence, with the changes of that sentence's events.
func (r *Recorder) recordDecisions(step *machine.Step, sentences []explain.Sentence) {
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
func (r *Recorder) subjectOf(step *machine.Step) uint64 {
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
func (r *Recorder) recordLastCheck(findings []tracker.Finding) {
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
func (r *Recorder) gauges() gauges {
	m := r.machine
	if asked, known := m.AskedBytes(); known {
		return gauges{asked, m.LiveBlocks(), m.Heap.Footprint()}
	}
	return gauges{r.tables.live.bytes, r.tables.live.chunks, m.Heap.Footprint()}
}
