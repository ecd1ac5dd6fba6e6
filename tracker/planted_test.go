package tracker_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// program is a random, correct user of a tracker.
type program struct {
	t      *testing.T
	mem    *tracker.Tracker
	random *rand.Rand
	live   []held
	freed  []held
	hit    []heap.Addr // pairs: the start and the end of what each mistake wrote
	halted bool        // the heap was too damaged to go on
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

// mayHit reports whether a write could land there at all, and is independent of
// the earlier ones: it keeps clear of the blocks and the chunks that they hit.
func (g *program) mayHit(p tracker.Ptr, size int) bool {
	if _, err := g.mem.Allocator().Bytes(p.Addr(), uint64(size)); err != nil {
		return false
	}
	const margin = 64
	start, end := p.Addr()-margin, p.Addr()+heap.Addr(size)+margin
	for hit := range slices.Chunk(g.hit, 2) {
		if start < hit[1] && hit[0] < end {
			return false
		}
	}
	g.hit = append(g.hit, start, end)
	return true
}

func (g *program) junk(size int) string {
	if g.random.IntN(4) > 0 {
		return strings.Repeat(string([]byte{byte(g.random.IntN(200))}), size)
	}
	text := make([]byte, size)
	for i := range text {
		text[i] = 'a' + byte(g.random.IntN(26))
	}
	return string(text)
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
		if !g.mayHit(b.end(), extra) {
			return "", b
		}
		_ = g.mem.Write(b.p, []byte(g.junk(int(b.size)+extra)))
		return tracker.Overrun, b
	},
	"unchecked overrun": func(g *program) (tracker.Kind, held) {
		b, extra := g.pick(g.live), 1+g.random.IntN(150)
		if !g.mayHit(b.end(), extra) {
			return "", b
		}
		junk := g.junk(extra)
		poke(g.mem, b.end(), junk)
		if h := g.mem.Heap(); h != nil && heap.Addr(h.DV().Chunk)-b.p.Addr() < heap.Addr(b.size)+heap.Addr(extra) && strings.Trim(junk, junk[:1]) != "" {
			g.mem.Check() // before the allocator writes over the traces, as it does in dv
		}
		return tracker.Overrun, b
	},
	"checked underrun": func(g *program) (tracker.Kind, held) {
		b, before := g.pick(g.live), 1+g.random.IntN(24)
		if !g.mayHit(b.p.Add(-int64(before)), before) {
			return "", b
		}
		_ = g.mem.Write(b.p.Add(-int64(before)), []byte(g.junk(before)))
		return tracker.Underrun, b
	},
	"unchecked underrun": func(g *program) (tracker.Kind, held) {
		b, before := g.pick(g.live), 1+g.random.IntN(4)
		if !g.mayHit(b.p.Add(-int64(before)), before) {
			return "", b
		}
		poke(g.mem, b.p.Add(-int64(before)), []string{"wxyz", "xxxx", "\x02\x00\x00\x7f", "\x00\x00\x00\x7f"}[g.random.IntN(4)][4-before:])
		return tracker.HeapCorruption, b
	},
	"checked write after free": func(g *program) (tracker.Kind, held) {
		b := g.pick(g.freed)
		if !g.mayHit(b.p, int(min(b.size, 64))) {
			return "", b
		}
		_ = g.mem.Write(b.p, []byte(g.junk(int(min(b.size, 64)))))
		return tracker.UseAfterFree, b
	},
	"unchecked write after free": func(g *program) (tracker.Kind, held) {
		for _, b := range slices.Backward(g.freed) {
			if kind := g.watches(b); kind != "" && g.mayHit(b.p, 4) {
				poke(g.mem, b.p, "wxyz")
				return kind, b
			}
		}
		return "", held{}
	},
	"calloc overflow": func(g *program) (tracker.Kind, held) {
		_, _ = g.mem.Calloc(1<<40, 1<<40+g.random.Uint64N(1000))
		return tracker.SizeOverflow, held{}
	},
}

// watches returns the finding that a write to the start of a freed block must give:
// it is in quarantine, or a link lies there.
func (g *program) watches(b held) tracker.Kind {
	for block := range g.mem.Quarantined() {
		if block.Addr == b.p.Addr() && block.ID == b.p.ID() && b.size >= 4 {
			return tracker.UseAfterFree
		}
	}
	a := g.mem.Allocator()
	last, _, _ := g.mem.LastFreed(b.p.Addr())
	for list := range a.Describe().Lists {
		for entry, fault := range a.Entries(list) {
			if fault == nil && a.Layout().Payload(entry.Chunk) == b.p.Addr() && last.ID == b.p.ID() {
				return tracker.HeapCorruption
			}
		}
	}
	return ""
}

func randomTracker(random *rand.Rand) *tracker.Tracker {
	options := tracker.Options{
		Heap: heap.Options{
			Version: []heap.Version{heap.V283, heap.V286}[random.IntN(2)], Bits: 32 << random.IntN(2),
			Footers: random.IntN(4) == 0, Arena: 16 << 20,
		},
		Guard: []int{1, 8, 8, 20}[random.IntN(4)], Quarantine: []uint64{0, 0, 5000}[random.IntN(3)],
		FillNew: byte(random.IntN(2)) * tracker.NewByte, FillFreed: byte(random.IntN(2)) * tracker.FreedByte,
	}
	if random.IntN(3) == 0 {
		options.Allocator = must(textbook.New(textbook.Options{
			List: []textbook.List{textbook.Implicit, textbook.Explicit, textbook.Segregated}[random.IntN(3)],
			Tags: []textbook.Tags{textbook.Both, textbook.FreeFooter, textbook.HeaderOnly}[random.IntN(3)],
			Bits: options.Heap.Bits, Arena: options.Heap.Arena,
		}))
	}
	mem := must(tracker.New(options))
	if h := mem.Heap(); h != nil {
		h.Mallopt(heap.MmapThreshold, 20_000)
	}
	return mem
}

// plant runs a correct program with some mistakes in it, which must be exactly
// its findings.
func plant(t *testing.T, seed uint64, names ...string) {
	random := rand.New(rand.NewPCG(seed, 5))
	mem := randomTracker(random)
	defer mem.Close()
	g := &program{t: t, mem: mem, random: random}
	g.run(60 + random.IntN(60))
	var want, leaks, got []string
	for _, name := range names {
		if kind, victim := mistakes[name](g); kind == tracker.Leak {
			leaks = append(leaks, fmt.Sprint(kind, victim.p.ID()))
		} else if kind != "" {
			want = append(want, fmt.Sprint(kind, victim.p.ID()))
		}
		if g.run(random.IntN(2) * random.IntN(20)); g.halted {
			break
		}
	}
	g.run(100)
	for len(g.live) > 0 {
		_ = mem.Free(g.take().p)
	}

	report := mem.ReportWith(tracker.ReportOptions{Unfinished: g.halted})
	for f := range report.Findings() {
		for range 1 + f.Repeats {
			got = append(got, fmt.Sprint(f.Kind, f.Block.ID))
		}
	}
	if !g.halted {
		want = append(want, leaks...)
	}
	assert.True(t, len(want) > 0 || !g.halted)
	assert.ElementsMatch(t, want, got, "seed %d, %s, guard %d, %q:\n%v", seed, mem.Allocator().Describe().Name, mem.Guard(), names, report)
}

var plantedSeeds = flag.Uint64("planted", 150, "how many seeds each planted mistake gets")

func TestOnePlantedMistakeIsExactlyOneFinding(t *testing.T) {
	for name := range mistakes {
		t.Run(name, func(t *testing.T) {
			for seed := range *plantedSeeds {
				plant(t, seed, name)
			}
		})
	}
}

func TestIndependentMistakesAreEachAFinding(t *testing.T) {
	names := slices.Sorted(maps.Keys(mistakes))
	names = append(names, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, "checked") })...)
	for seed := range 6 * *plantedSeeds {
		random := rand.New(rand.NewPCG(seed, 6))
		pick := func() string { return names[random.IntN(len(names))] }
		plant(t, seed, []string{pick(), pick(), pick()}[seed%2:]...)
	}
}
