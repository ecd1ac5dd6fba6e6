// Package bench measures heapsim: each path of the allocator, the tracker,
// scripts, replay and the other commands.
//
//	go test -bench . ./bench
//	go test -bench 'Heap/small' -count 10 ./bench > new.txt && benchstat old.txt new.txt
//
// Where a benchmark plays a workload, one call is one op, and util-% is the
// peak of the bytes requested over the peak footprint. Where it comes in two
// sizes, the time for each item should be about the same in both.
//
// traces/README.md says how to add a trace. The module in peers plays the same
// workloads on other allocators, against the two benchmarks in this file.
package bench

import (
	"testing"

	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Heap times a workload on an empty heap.
func Heap(b *testing.B, w *workload.Workload, h *heap.Heap) {
	b.Helper()
	slots := make([]heap.Addr, w.Slots)
	w.Time(b, func(calls []workload.Call) error { return playHeap(h, slots, calls) })
	reportUtilization(b, w, h)
}

// Tracker times a workload on an empty tracker.
func Tracker(b *testing.B, w *workload.Workload, t *tracker.Tracker) {
	b.Helper()
	slots := make([]tracker.Ptr, w.Slots)
	w.Time(b, func(calls []workload.Call) error { return playTracker(t, slots, calls) })
	reportUtilization(b, w, t.Allocator())
}

// NewHeap returns a heap that is closed when the test or benchmark ends.
func NewHeap(tb testing.TB, options heap.Options) *heap.Heap {
	tb.Helper()
	h, err := heap.New(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = h.Close() })
	return h
}

// NewTracker returns a tracker that is closed when the test or benchmark ends.
func NewTracker(tb testing.TB, options tracker.Options) *tracker.Tracker {
	tb.Helper()
	t, err := tracker.New(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = t.Close() })
	return t
}

// RoomFor returns the default options or, for a workload that might outgrow
// the default arena, those of a larger machine.
func RoomFor(w *workload.Workload) heap.Options {
	if arena := 4 * w.PeakBytes; arena > heap.DefaultArena {
		return heap.Options{Bits: 64, Arena: arena}
	}
	return heap.Options{}
}

func reportUtilization(b *testing.B, w *workload.Workload, h heap.Allocator) {
	b.ReportMetric(100*float64(w.PeakBytes)/float64(h.MaxFootprint()), "util-%")
}

func playHeap(h *heap.Heap, slots []heap.Addr, calls []workload.Call) (err error) {
	for i := range calls {
		c := &calls[i]
		switch p := &slots[c.Slot]; c.Op {
		case workload.Malloc:
			*p, err = h.Malloc(c.Size)
		case workload.Free:
			err = h.Free(*p)
		case workload.Realloc:
			*p, err = h.Realloc(*p, c.Size)
		case workload.Calloc:
			*p, err = h.Calloc(1, c.Size)
		case workload.Memalign:
			*p, err = h.Memalign(1<<c.Shift, c.Size)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// playTracker repeats playHeap, since an interface between the two would be
// timed with every call.
func playTracker(t *tracker.Tracker, slots []tracker.Ptr, calls []workload.Call) (err error) {
	for i := range calls {
		c := &calls[i]
		switch p := &slots[c.Slot]; c.Op {
		case workload.Malloc:
			*p, err = t.Malloc(c.Size)
		case workload.Free:
			err = t.Free(*p)
		case workload.Realloc:
			*p, err = t.Realloc(*p, c.Size)
		case workload.Calloc:
			*p, err = t.Calloc(1, c.Size)
		case workload.Memalign:
			*p, err = t.Memalign(1<<c.Shift, c.Size)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
