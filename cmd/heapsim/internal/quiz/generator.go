package quiz

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// generator tries random calls on a raw heap.
type generator struct {
	machine  *machine.Machine
	syllabus syllabus
	random   *rand.Rand

	// The present attempt.
	level      int
	setup      []setupCall
	live       []*block
	narrations []explain.Narration // of the calls since the picture
	rejected   bool                // a call failed, or needed a rule that the level does not state

	// Its latest call.
	size     uint64 // that was asked for
	argument block  // that was freed or resized
	result   heap.Addr
	before   []heap.ChunkInfo
	events   []event.Event
	examined uint64 // chunks that its searches looked at
}

type block struct {
	name string
	addr heap.Addr
}

// setupCall is the malloc of a block or, with no size, its free.
type setupCall struct {
	*block
	size uint64
}

func newGenerator(settings machine.Settings, random *rand.Rand) (*generator, error) {
	settings.Raw, settings.Heap.Arena = true, min(1<<30, 1<<20+4*settings.Textbook.Grow)
	m, err := machine.New("quiz", settings)
	if err != nil {
		return nil, err
	}
	g, narrator := &generator{machine: m, random: random}, explain.New(m)
	if m.Settings.IsTextbook() {
		g.syllabus = textbookSyllabus(m)
	} else {
		g.syllabus = dlmallocSyllabus(m)
	}
	m.Name = func(p tracker.Ptr) string { return g.nameAt(p.Addr()) }
	m.Watch(func(step *machine.Step) {
		narration := narrator.Narrate(step)
		narration.Sentences = slices.Clone(narration.Sentences)
		g.events, g.narrations = step.Events, append(g.narrations, narration)
	})
	return g, nil
}

// attempts bounds the search, far above what any goal takes.
const attempts = 500_000

// find tries heaps and calls until they meet the goal.
func (g *generator) find(t *topic, level int, want goal) (exercise, error) {
	for range attempts {
		if g.makeHeap(level); !g.syllabus.solvable(g) {
			continue
		}
		e := exercise{topic: t, level: level, picture: g.draw()}
		for range t.leadIn[level-1] {
			g.call(g.leadInOp())
		}
		if !g.call(want.op) || g.rejected || !want.metBy(g.syllabus.traits(g)) {
			continue
		}
		e.setup, e.calls = g.setupScript(), g.narrations
		e.question, e.answer = t.ask(g, e.picture)
		e.question = g.searchStart() + e.question
		return e, nil
	}
	return exercise{}, fmt.Errorf("this heap has no exercise on %s at level %d", t.names[0], level)
}

// makeHeap starts an attempt, with a few blocks and free space between them. It
// calls the allocator directly, since these calls need no narration.
func (g *generator) makeHeap(level int) {
	h := g.machine.Heap
	h.Reset()
	g.level, g.setup, g.live, g.narrations, g.rejected = level, nil, nil, nil, false
	allocate := func(size uint64) {
		addr, err := h.Malloc(size)
		b := &block{addr: addr}
		g.setup, g.live, g.rejected = append(g.setup, setupCall{b, size}), append(g.live, b), g.rejected || err != nil
	}
	for range 6 + level + g.random.IntN(3) {
		allocate(g.randomSize())
	}
	frees, candidates := 2+g.random.IntN(level+1), len(g.live)
	if !g.syllabus.hasTop {
		frees++
		// A large free block at the end would take every request under worst or next fit.
		all := g.chunks()
		if last, spare := all[len(all)-2], g.random.Uint64N(2)*g.randomSize(); last.State.IsFree() && last.Size > spare+256 {
			allocate(last.Size - spare - h.Layout().Overhead)
		}
	}
	for n := range frees {
		i := g.random.IntN(candidates - n)
		b := g.live[i]
		b.name, g.rejected = fmt.Sprint("t", n+1), h.Free(b.addr) != nil || g.rejected
		g.setup, g.live = append(g.setup, setupCall{block: b}), slices.Delete(g.live, i, i+1)
	}
	if level > 1 || g.isNextFit() {
		allocate(1 + g.random.Uint64N(60)) // which most often makes a dv, or moves next fit's start
	}
	slices.SortFunc(g.live, func(a, b *block) int { return cmp.Compare(a.addr, b.addr) })
	for i, b := range g.live {
		b.name = string(rune('a' + i))
	}
}

func (g *generator) setupScript() (calls []string) {
	for _, call := range g.setup {
		if call.size == 0 {
			calls = append(calls, fmt.Sprintf("free(%s)", call.name))
		} else {
			calls = append(calls, fmt.Sprintf("%s = malloc(%d)", call.name, call.size))
		}
	}
	return calls
}

func (g *generator) randomSize() uint64 {
	switch {
	case g.level == 3 && g.random.IntN(2) == 0:
		return 250 + g.random.Uint64N(700)
	case g.level == 1:
		return 1 + g.random.Uint64N(72)
	}
	return 1 + g.random.Uint64N(120)
}

func (g *generator) isNextFit() bool { return g.machine.Settings.Textbook.Fit == textbook.NextFit }

// leadInOp is a call to come before the one that is asked about. Under next fit
// it is no malloc, since an exercise gives the start of one search only.
func (g *generator) leadInOp() machine.Op {
	if g.level > 1 && !g.isNextFit() && g.random.IntN(2) == 0 {
		return machine.Malloc
	}
	return machine.Free
}

// call makes a call with random arguments, and reports whether it could.
func (g *generator) call(op machine.Op) bool {
	h, call := g.machine.Heap, machine.Call{Op: op}
	if op != machine.Free {
		call.Size, call.Target = g.randomSize(), "p"
		if slices.ContainsFunc(g.live, func(b *block) bool { return b.name == "p" }) {
			call.Target = "q"
		}
	}
	if g.argument = (block{}); op != machine.Malloc {
		if len(g.live) == 0 {
			return false
		}
		if g.argument = *g.live[g.random.IntN(len(g.live))]; g.argument.name == "p" {
			return false // it is not in the picture
		}
		call.Ptr, call.PtrName = tracker.At(g.argument.addr), g.argument.name
	}
	g.before = g.chunks()
	footprint := h.Footprint()
	_, examinedBefore := h.Searches()
	var result machine.Result
	err := g.machine.Do(&call, &result)
	_, examined := h.Searches()
	g.size, g.result, g.examined = call.Size, result.Ptr.Addr(), examined-examinedBefore

	g.live = slices.DeleteFunc(g.live, func(b *block) bool { return *b == g.argument })
	if g.result != 0 {
		g.live = append(g.live, &block{call.Target, g.result})
	}
	mayGrow := !g.syllabus.hasTop && g.level > 1
	g.rejected = g.rejected || err != nil || result.Err != nil || h.Footprint() != footprint && !mayGrow || !g.syllabus.solvable(g)
	return true
}

func (g *generator) noun() string { return g.machine.Heap.Describe().Noun }

func (g *generator) nameAt(addr heap.Addr) string {
	if i := slices.IndexFunc(g.live, func(b *block) bool { return b.addr == addr }); i >= 0 {
		return g.live[i].name
	}
	return ""
}

func (g *generator) chunks() (all []heap.ChunkInfo) {
	for c, fault := range heap.Walk(g.machine.Heap) {
		all, g.rejected = append(all, c), g.rejected || fault != nil
	}
	return all
}

// chunksIn returns a list or a bin, from its front.
func (g *generator) chunksIn(list int) (all []chunk.Chunk) {
	for entry, fault := range g.machine.Heap.Entries(list) {
		all, g.rejected = append(all, entry.Chunk), g.rejected || fault != nil
	}
	return all
}

// chunkAt returns the chunk that now covers an address in the heap.
func (g *generator) chunkAt(at chunk.Chunk) heap.ChunkInfo {
	all := g.chunks()
	return all[slices.IndexFunc(all, func(c heap.ChunkInfo) bool { return at < c.Next() })]
}

// chunkOf returns the chunk that now covers the start of a pointer's chunk.
func (g *generator) chunkOf(p heap.Addr) heap.ChunkInfo {
	return g.chunkAt(g.machine.Heap.Layout().ChunkOf(p))
}
