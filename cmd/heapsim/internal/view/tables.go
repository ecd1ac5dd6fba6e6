package view

import (
	"maps"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
)

// tables are the page's tables as Go keeps them. They follow the allocator's
// events, and so are right in the middle of a call, and on a heap whose tags are
// too damaged to walk. Each change to them is logged.
type tables struct {
	machine     *machine.Machine
	memory      *chunk.Memory
	layout      *chunk.Layout
	description *heap.Description
	blocks      map[heap.Addr]*block // the recorder's
	log         changeLog

	regions spans[region]
	chunks  spans[*shownChunk]
	listed  []int // how many chunks each list has
	words   wordLines
	shapes  map[shape][]shownPart
	damage  map[uint64]damagedWord
	live    struct{ bytes, chunks uint64 }

	step         *machine.Step
	over         bool                       // all its events have been applied
	touched      []uint64                   // chunks that it has changed
	unsettled    []uint64                   // those that its present decision has
	earlier      []uint64                   // those of the call before
	upcoming     map[uint64]uint64          // words that it writes, as they are by now
	store        struct{ low, high uint64 } // while readStore runs
	named        map[string]uint64          // the chunk that each name was last given to
	formerTarget uint64                     // the one that had the name of the step's variable
	lookups      int                        // of names, beyond those that the calls have paid for
	checks       checks
}

// newTables starts from a walk of the heap as it is.
func newTables(m *machine.Machine, blocks map[heap.Addr]*block) *tables {
	t := &tables{
		machine: m, memory: m.Heap.Memory(), layout: m.Heap.Layout(), description: m.Heap.Describe(), blocks: blocks,
		damage: map[uint64]damagedWord{}, upcoming: map[uint64]uint64{}, named: map[string]uint64{},
		shapes: map[shape][]shownPart{}, step: &machine.Step{},
	}
	t.words = newWordLines(t.layout.Word)
	t.listed = make([]int, len(t.description.Lists))
	t.regions.table, t.regions.log, t.chunks.table, t.chunks.log = regionTable, &t.log, chunkTable, &t.log
	t.chunks.tally = func(c *shownChunk, sign int) {
		if c.isLive() {
			t.live.bytes += uint64(sign) * c.size
			t.live.chunks += uint64(sign)
		}
	}
	t.addRegions()
	t.addChunks()
	t.checks.wanted = true
	t.checkHeap()
	return t
}

func (t *tables) addChunks() {
	for info, fault := range heap.Walk(t.machine.Heap) {
		if fault != nil && info.State != heap.Mapped {
			t.putBare(chunk.Span{Chunk: info.Chunk, Size: t.layout.MinSize}, unknown)
		} else {
			t.mark(info.Span, info.State)
		}
	}
	for list := range t.listed {
		for entry, fault := range t.machine.Heap.Entries(list) {
			if c, ok := t.chunks.Get(uint64(entry.Chunk)); fault == nil && ok && c.size == entry.Size {
				t.enlist(entry.Span, list)
			}
		}
	}
	t.finish()
}

// repeat logs the changes that make these tables from empty ones, and calls drain
// as it goes, to keep the log short. It drops the words that no chunk shows any longer.
func (t *tables) repeat(drain func()) {
	t.log.restart()
	t.words, t.unsettled = newWordLines(t.layout.Word), t.unsettled[:0]
	t.regions.Scan(t.regions.logged)
	for i, list := range t.description.Lists {
		if t.read(uint64(list.First), false); t.listed[i] > 0 {
			t.count(i, t.listed[i])
		}
	}
	for _, addr := range slices.Sorted(maps.Keys(t.damage)) {
		t.log.end(t.log.begin(damageTable, addr).value(t.damage[addr]))
	}
	t.chunks.Scan(func(start uint64, c *shownChunk) bool {
		c.untold = false
		t.chunks.logged(start, c)
		t.readChunk(start, c)
		drain()
		return true
	})
	drain()
}

// begin gets ready for the events of a step.
func (t *tables) begin(step *machine.Step) {
	t.step, t.over, t.earlier, t.touched = step, false, t.touched, t.earlier[:0]
	for _, ev := range slices.Backward(step.Events) {
		if write, ok := ev.(event.Wrote); ok {
			t.upcoming[uint64(write.Addr)] = write.Old
		}
	}
	t.renameAll()
	t.markFindings(step)
	t.formerTarget = t.named[step.Target]
}

// apply makes the change that an event reports, if any.
func (t *tables) apply(ev event.Event) {
	switch e := ev.(type) {
	case event.Wrote:
		t.write(e)
	case event.Marked:
		t.mark(e.Span, e.State)
	case event.Split:
		low, high := e.Whole.Split(e.Low)
		t.putBare(low, loose)
		t.putBare(high, loose)
	case event.Merged:
		t.putBare(chunk.Span{Chunk: e.Low.Chunk, Size: e.Low.Size + e.High.Size}, loose)
	case event.Listed:
		t.enlist(e.Span, e.List)
	case event.Unlisted:
		t.putBare(e.Span, loose)
		if e.Emptied {
			t.count(e.List, 0)
		} else {
			t.count(e.List, max(1, t.listed[e.List]-1))
		}
	case event.Grew:
		t.putRegion(uint64(e.Base), t.regionOf(heap.Segment{Size: e.Size, Mapped: e.Mapped}))
	case event.SystemCall:
		t.systemCall(e)
	}
}

func (t *tables) count(list, chunks int) {
	if t.listed[list] = chunks; chunks == 0 {
		t.log.remove(binTable, uint64(list))
	} else {
		t.log.end(t.log.begin(binTable, uint64(list)).number(uint64(chunks)))
	}
}

// finish records what a step did that the allocator has no events for: the
// tracker's guards and fills, the program's own writes, new names, and damage.
func (t *tables) finish() {
	clear(t.upcoming)
	t.over = true
	if t.step.Op.Stores() {
		t.readStore()
	}
	t.noteDamage()
	subject, _ := t.chunks.around(uint64(t.step.Call.Ptr.Addr()))
	t.touched = append(t.touched, subject)
	slices.Sort(t.touched)
	t.touched = slices.Compact(t.touched)
	for _, start := range t.touched {
		if c, ok := t.chunks.Get(start); ok && c.isLive() {
			t.refresh(start, c)
		}
	}
	t.unsettled = append(t.unsettled, t.touched...)
	t.renameAt(t.formerTarget)
}
