package lab

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// BuiltInTraces returns the traces that are used when the user names none. They
// go from easy to hard. Each asks for under 16 MiB in all, so that even an
// allocator that never reuses memory gets a score.
var BuiltInTraces = sync.OnceValue(func() []*Trace {
	return []*Trace{
		builtIn("sizes", writeSizes),
		builtIn("coalesce", writeCoalesce),
		builtIn("realloc", writeRealloc),
		builtIn("alternate", writeAlternate),
		builtIn("edges", writeEdges),
		builtIn("random", func(g *generator) { g.random(6000, func() uint64 { return 1 + g.Uint64N(8<<g.IntN(11)) }) }),
	}
})

func builtIn(name string, write func(*generator)) *Trace {
	g := newGenerator(1)
	write(g)
	g.freeAll()
	return &Trace{Name: "built-in/" + name, Calls: g.calls}
}

// writeSizes asks for every small size, and then for each again in a used heap.
func writeSizes(g *generator) {
	for range 2 {
		g.freeAll()
		for size := range uint64(300) {
			g.allocate(trace.Malloc, size+1)
		}
	}
}

// writeCoalesce frees three neighbours in each order, and asks for their space in one piece.
func writeCoalesce(g *generator) {
	for size := uint64(64); size <= 16<<10; size *= 2 {
		for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {0, 2, 1}, {1, 0, 2}} {
			first := g.blocks + 1
			for range order {
				g.allocate(trace.Malloc, size)
			}
			g.allocate(trace.Malloc, 24)
			for _, i := range order {
				g.free(first + i)
			}
			g.allocate(trace.Malloc, size*5/2)
		}
	}
}

// writeRealloc grows two blocks among small ones, and shrinks them again.
func writeRealloc(g *generator) {
	a, b := g.allocate(trace.Malloc, 10), g.allocate(trace.Malloc, 100)
	for step := range uint64(300) {
		size := 1 + 100*min(step+1, 300-step)
		g.resize(a, size)
		small := g.allocate(trace.Malloc, 16+step%5*8)
		g.resize(b, size/3)
		if step%4 > 0 {
			g.free(small)
		}
	}
}

// writeAlternate leaves holes between small blocks, each a little too small for what comes next.
func writeAlternate(g *generator) {
	var large []int
	for range 500 {
		g.allocate(trace.Malloc, 40)
		large = append(large, g.allocate(trace.Malloc, 400))
	}
	for _, block := range large {
		g.free(block)
	}
	for range large {
		g.allocate(trace.Malloc, 480)
	}
}

// writeEdges has NULL, no bytes, sizes about each power of two, and calloc of used memory.
func writeEdges(g *generator) {
	g.add(Call{Op: trace.Free})
	g.free(g.allocate(trace.Malloc, 0))
	g.resize(g.allocate(trace.Realloc, 20), 0)
	for power := uint64(32); power <= 256<<10; power *= 2 {
		for _, size := range []uint64{power - 16, power - 8, power, power + 1} {
			g.free(g.allocate(trace.Malloc, size))
			g.allocate(trace.Calloc, size)
		}
	}
}

// A generator makes a correct list of calls.
type generator struct {
	*rand.Rand
	calls  []Call
	live   []int
	blocks int
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

func (g *generator) add(c Call) {
	c.Line = len(g.calls) + 1
	g.calls = append(g.calls, c)
	if c.frees() {
		g.live = slices.DeleteFunc(g.live, func(block int) bool { return block == c.Block })
	}
}

func (g *generator) allocate(op trace.Op, size uint64) (block int) {
	g.blocks++
	g.live = append(g.live, g.blocks)
	c := Call{Op: op, Block: g.blocks, Size: size, IsFirst: op == trace.Realloc}
	if op == trace.Calloc {
		c.Count = max(1, min(size&-size, 4))
	}
	g.add(c)
	return g.blocks
}

func (g *generator) resize(block int, size uint64) {
	g.add(Call{Op: trace.Realloc, Block: block, Size: size})
}
func (g *generator) free(block int) { g.add(Call{Op: trace.Free, Block: block}) }

func (g *generator) freeAll() {
	for _, block := range slices.Clone(g.live) {
		g.free(block)
	}
}

// random mostly allocates in its first half, and mostly frees in its second.
func (g *generator) random(calls int, size func() uint64) {
	for i := range calls {
		switch dice := g.IntN(10); {
		case len(g.live) == 0 || dice < 4 || dice < 6 && i < calls/2:
			g.allocate(trace.Malloc, size())
		case dice == 9:
			g.resize(g.live[g.IntN(len(g.live))], size())
		default:
			g.free(g.live[g.IntN(len(g.live))])
		}
	}
}
