package tracker_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// program is a random, correct user of a tracker.
type program struct {
	t      *testing.T
	mem    *tracker.Tracker
	random *rand.Rand
	live   []held
	freed  []held
	halted bool // the heap was too damaged to go on
}

type held struct {
	p    tracker.Ptr
	size uint64
}

func (h held) end() tracker.Ptr { return h.p.Add(int64(h.size)) }

func (g *program) size() uint64 {
	return 1 + g.random.Uint64N([]uint64{24, 200, 2000, 40_000}[g.random.IntN(4)])
}

func (g *program) pick(from []held) held { return from[g.random.IntN(len(from))] }

func (g *program) take() held {
	b := g.pick(g.live)
	g.live = slices.DeleteFunc(g.live, func(other held) bool { return other == b })
	return b
}

func (g *program) step() {
	var p tracker.Ptr
	var err error
	size := g.size()
	switch n := g.random.IntN(10); {
	case n < 3 || len(g.live) < 4:
		p, err = g.mem.Malloc(size)
	case n < 4:
		p, err = g.mem.Calloc(size, 1)
	case n < 5:
		p, err = g.mem.Memalign(128, size)
	case n < 7:
		old := g.take()
		if p, err = g.mem.Realloc(old.p, size); err == nil && p != old.p {
			g.freed = append(g.freed, old)
		}
	default:
		g.freed = append(g.freed, g.take())
		_ = g.mem.Free(g.freed[len(g.freed)-1].p)
		return
	}
	if g.halted = err != nil; g.halted {
		require.ErrorIs(g.t, err, heap.ErrCorrupt)
		return
	}
	_ = g.mem.Memset(p, byte(size), size)
	g.live = append(g.live, held{p, size})
}

func (g *program) run(steps int) {
	for i := 0; i < steps && !g.halted; i++ {
		g.step()
	}
}

// mapped reports whether a write could land there at all.
func (g *program) mapped(p tracker.Ptr, size int) bool {
	_, err := g.mem.Heap().Bytes(p.Addr(), uint64(size))
	return err == nil
}

// A mistake returns the finding that it should give, or "" if it was not made.
var mistakes = map[string]func(g *program) (tracker.Kind, held){
	"none": func(*program) (tracker.Kind, held) { return "", held{} },
	"leak": func(g *program) (tracker.Kind, held) { return tracker.Leak, g.take() },
	"double free": func(g *program) (tracker.Kind, held) {
		b := g.pick(g.freed)
		_ = g.mem.Free(b.p)
		return tracker.DoubleFree, b
	},
	"interior free": func(g *program) (tracker.Kind, held) {
		b := g.pick(g.live)
		_ = g.mem.Free(b.p.Add(1 + g.random.Int64N(int64(b.size))))
		return tracker.InvalidFree, b
	},
	"stale realloc": func(g *program) (tracker.Kind, held) {
		b := g.pick(g.freed)
		_, _ = g.mem.Realloc(b.p, g.size())
		return tracker.InvalidRealloc, b
	},
	"checked overrun": func(g *program) (tracker.Kind, held) {
		b, extra := g.pick(g.live), 1+g.random.IntN(150)
		_ = g.mem.Write(b.p, bytes.Repeat([]byte{byte(g.random.IntN(250))}, int(b.size)+extra))
		return tracker.Overrun, b
	},
	"unchecked overrun": func(g *program) (tracker.Kind, held) {
		b, extra := g.pick(g.live), 1+g.random.IntN(150)
		if !g.mapped(b.end(), extra) {
			return "", b
		}
		poke(g.mem, b.end(), strings.Repeat(string([]byte{byte(g.random.IntN(250))}), extra))
		return tracker.Overrun, b
	},
	"underrun": func(g *program) (tracker.Kind, held) {
		b, before := g.pick(g.live), 1+g.random.IntN(24)
		if !g.mapped(b.p.Add(-int64(before)), before) {
			return "", b
		}
		_ = g.mem.Memset(b.p.Add(-int64(before)), byte(g.random.IntN(250)), uint64(before))
		return tracker.Underrun, b
	},
	"write after free": func(g *program) (tracker.Kind, held) {
		b := g.pick(g.freed)
		if !g.mapped(b.p, int(b.size)) {
			return "", b
		}
		_ = g.mem.Memset(b.p, byte(g.random.IntN(250)), min(b.size, 64))
		return tracker.UseAfterFree, b
	},
	"calloc overflow": func(g *program) (tracker.Kind, held) {
		_, _ = g.mem.Calloc(1<<40, 1<<40)
		return tracker.SizeOverflow, held{}
	},
}

func TestOnePlantedMistakeIsExactlyOneFinding(t *testing.T) {
	for name, plant := range mistakes {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(plantedSeeds) {
				random := rand.New(rand.NewPCG(seed, 5))
				mem := must(tracker.New(tracker.Options{
					Heap: heap.Options{
						Version: []heap.Version{heap.V283, heap.V286}[random.IntN(2)], Bits: 32 << random.IntN(2),
						Footers: random.IntN(4) == 0, Arena: 16 << 20,
					},
					Guard: []int{1, 8, 8, 20}[random.IntN(4)], Quarantine: []uint64{0, 0, 5000}[random.IntN(3)],
					FillNew: byte(random.IntN(2)) * tracker.NewByte, FillFreed: byte(random.IntN(2)) * tracker.FreedByte,
				}))
				mem.Heap().Mallopt(heap.MmapThreshold, 20_000)
				g := &program{t: t, mem: mem, random: random}
				g.run(60 + random.IntN(60))
				kind, victim := plant(g)
				g.run(100)
				for len(g.live) > 0 {
					_ = mem.Free(g.take().p)
				}

				report := mem.ReportWith(tracker.ReportOptions{Unfinished: g.halted})
				found := slices.Collect(report.Findings())
				if kind == "" {
					require.True(t, report.Clean() && !g.halted, "seed %d:\n%v", seed, report)
				} else {
					require.Equal(t, 1, len(found), "seed %d:\n%v", seed, report)
					require.Equal(t, []any{kind, victim.p.ID()}, []any{found[0].Kind, found[0].Block.ID}, "seed %d:\n%v", seed, report)
				}
				require.NoError(t, mem.Close())
			}
		})
	}
}

const plantedSeeds = 150
