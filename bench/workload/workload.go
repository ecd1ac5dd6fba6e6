// Package workload makes the calls that benchmarks play, ahead of time, so
// that every allocator gets the same ones and none pays for making them.
//
// A program's pointers are slots: indexes into a plain slice. A [Workload] has
// calls that set the heap up, and a lap that leaves the same slots live as it
// found. So laps can follow each other for as long as a benchmark likes.
package workload

import (
	"slices"
	"sync"
	"testing"
)

// Op is a kind of call.
type Op uint8

// The kinds of call. No pointer that they pass is NULL.
const (
	Malloc   Op = iota // slots[Slot] = malloc(Size)
	Free               // free(slots[Slot])
	Realloc            // slots[Slot] = realloc(slots[Slot], Size), never to size 0
	Calloc             // slots[Slot] = calloc(1, Size)
	Memalign           // slots[Slot] = memalign(1 << Shift, Size)
)

// Call is one call, and one op of a benchmark. The C driver in bench/peers
// reads the same 16 bytes.
type Call struct {
	Size  uint64
	Slot  uint32
	Op    Op
	Shift uint8
	_     uint16
}

// Workload is a program's calls.
type Workload struct {
	Setup, Lap []Call
	Slots      int
	PeakBytes  uint64 // the most that is live at once, as requested
}

func newWorkload(setup, lap []Call) *Workload {
	w := &Workload{Setup: setup, Lap: lap}
	var sizes []uint64
	var live uint64
	// The first lap starts from other sizes than the later ones do.
	for _, calls := range [][]Call{setup, lap, lap} {
		for _, c := range calls {
			for len(sizes) <= int(c.Slot) {
				sizes = append(sizes, 0)
			}
			live += c.Size - sizes[c.Slot]
			sizes[c.Slot] = c.Size
			w.PeakBytes = max(w.PeakBytes, live)
		}
	}
	w.Slots = len(sizes)
	return w
}

// Time has play make the set-up calls and one lap to warm up, and then times
// b.N more calls. Play gets them a lap at a time, so that the loop over single
// calls is the allocator's own, with nothing indirect in it.
func (w *Workload) Time(b *testing.B, play func([]Call) error) {
	b.Helper()
	mustPlay := func(calls []Call) {
		if err := play(calls); err != nil {
			b.Fatal(err)
		}
	}
	mustPlay(w.Setup)
	mustPlay(w.Lap)
	b.ReportAllocs()
	b.ResetTimer()
	for left := b.N; left > 0; left -= len(w.Lap) {
		mustPlay(w.Lap[:min(left, len(w.Lap))])
	}
	b.StopTimer()
}

// Source is a workload that is made only if a benchmark asks for it.
type Source struct {
	Name string
	Load func() (*Workload, error)
}

func generated(name string, generate func() *Workload) Source {
	return Source{name, sync.OnceValues(func() (*Workload, error) { return generate(), nil })}
}

// All returns the synthetic workloads and then the traces. Root is the path of
// the repository.
func All(root string) []Source { return slices.Concat(Synthetic(), Traces(root)) }

// Each runs body as a sub-benchmark for each source.
func Each(b *testing.B, sources []Source, body func(*testing.B, *Workload)) {
	b.Helper()
	for _, source := range sources {
		b.Run(source.Name, func(b *testing.B) {
			w, err := source.Load()
			if err != nil {
				b.Fatal(err)
			}
			body(b, w)
		})
	}
}
