package lab

import (
	"math/rand/v2"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// The built-in traces go from easy to hard. Each asks for under 16 MiB in all,
// so that even an allocator that never reuses memory gets a score.
var builtIn = []struct {
	name  string
	write func(*writer)
}{
	{"sizes", writeSizes},
	{"coalesce", writeCoalesce},
	{"realloc", writeRealloc},
	{"alternate", writeAlternate},
	{"edges", writeEdges},
	{"random", func(w *writer) { w.random(6000, func() uint64 { return 1 + w.Uint64N(8<<w.IntN(11)) }) }},
}

// builtInTraces returns the traces that are used when the user names none.
func builtInTraces() (traces []*Trace) {
	for _, b := range builtIn {
		w := newWriter(1)
		b.write(w)
		w.freeAll()
		traces = append(traces, &Trace{Name: "built-in/" + b.name, Calls: w.calls})
	}
	return traces
}

// writeSizes asks for every small size, and then for each again in a used heap.
func writeSizes(w *writer) {
	for range 2 {
		w.freeAll()
		for size := range uint64(300) {
			w.allocate(trace.Malloc, size+1)
		}
	}
}

// writeCoalesce frees three neighbours in each order, and asks for their space in one piece.
func writeCoalesce(w *writer) {
	for size := uint64(64); size <= 16<<10; size *= 2 {
		for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {0, 2, 1}, {1, 0, 2}} {
			first := w.blocks + 1
			for range order {
				w.allocate(trace.Malloc, size)
			}
			w.allocate(trace.Malloc, 24)
			for _, i := range order {
				w.free(first + i)
			}
			w.allocate(trace.Malloc, size*5/2)
		}
	}
}

// writeRealloc grows two blocks among small ones, and shrinks them again.
func writeRealloc(w *writer) {
	a, b := w.allocate(trace.Malloc, 10), w.allocate(trace.Malloc, 100)
	for step := range uint64(300) {
		size := 1 + 100*min(step+1, 300-step)
		w.resize(a, size)
		small := w.allocate(trace.Malloc, 16+step%5*8)
		w.resize(b, size/3)
		if step%4 > 0 {
			w.free(small)
		}
	}
}

// writeAlternate leaves holes between small blocks, each a little too small for what comes next.
func writeAlternate(w *writer) {
	var large []int
	for range 500 {
		w.allocate(trace.Malloc, 40)
		large = append(large, w.allocate(trace.Malloc, 400))
	}
	for _, block := range large {
		w.free(block)
	}
	for range large {
		w.allocate(trace.Malloc, 480)
	}
}

// writeEdges has NULL, no bytes, sizes about each power of two, and calloc of used memory.
func writeEdges(w *writer) {
	w.add(Call{Op: trace.Free})
	w.free(w.allocate(trace.Malloc, 0))
	w.resize(w.allocate(trace.Realloc, 20), 0)
	for power := uint64(32); power <= 256<<10; power *= 2 {
		for _, size := range []uint64{power - 16, power - 8, power, power + 1} {
			w.free(w.allocate(trace.Malloc, size))
			w.allocate(trace.Calloc, size)
		}
	}
}

// A writer makes a correct list of calls.
type writer struct {
	*rand.Rand
	calls  []Call
	live   []int
	blocks int
}

func newWriter(seed uint64) *writer { return &writer{Rand: rand.New(rand.NewPCG(seed, 0))} }

func (w *writer) add(c Call) {
	c.Line = len(w.calls) + 1
	w.calls = append(w.calls, c)
	if c.frees() {
		w.live = slices.DeleteFunc(w.live, func(block int) bool { return block == c.Block })
	}
}

func (w *writer) allocate(op trace.Op, size uint64) (block int) {
	w.blocks++
	w.live = append(w.live, w.blocks)
	c := Call{Op: op, Block: w.blocks, Size: size, IsFirst: op == trace.Realloc}
	if op == trace.Calloc {
		c.Count = max(1, min(size&-size, 4))
	}
	w.add(c)
	return w.blocks
}

func (w *writer) resize(block int, size uint64) {
	w.add(Call{Op: trace.Realloc, Block: block, Size: size})
}
func (w *writer) free(block int) { w.add(Call{Op: trace.Free, Block: block}) }

func (w *writer) freeAll() {
	for _, block := range slices.Clone(w.live) {
		w.free(block)
	}
}

// random mostly allocates in its first half, and mostly frees in its second.
func (w *writer) random(calls int, size func() uint64) {
	for i := range calls {
		switch dice := w.IntN(10); {
		case len(w.live) == 0 || dice < 4 || dice < 6 && i < calls/2:
			w.allocate(trace.Malloc, size())
		case dice == 9:
			w.resize(w.live[w.IntN(len(w.live))], size())
		default:
			w.free(w.live[w.IntN(len(w.live))])
		}
	}
}
