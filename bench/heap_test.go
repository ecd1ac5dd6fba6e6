package bench

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// root is the top of the repository.
const root = ".."

func BenchmarkHeap(b *testing.B) { workload.Each(b, workload.All(root), onDefaultHeap) }
func BenchmarkPath(b *testing.B) { workload.Each(b, workload.Paths(), onDefaultHeap) }

func onDefaultHeap(b *testing.B, w *workload.Workload) { Heap(b, w, NewHeap(b, RoomFor(w))) }

// BenchmarkSettings plays the workload "mixed" on other heaps than the default.
func BenchmarkSettings(b *testing.B) {
	w := workload.Mixed(10_000, 100_000)
	for _, setting := range []struct {
		name    string
		options heap.Options
	}{
		{"2.8.3-64bit", heap.Options{Bits: 64}},
		{"2.8.6-32bit", heap.Options{Version: heap.V286}},
		{"2.8.6-64bit", heap.Options{Version: heap.V286, Bits: 64}},
		{"footers", heap.Options{Footers: true}},
	} {
		b.Run(setting.name, func(b *testing.B) { Heap(b, w, NewHeap(b, setting.options)) })
	}
	b.Run("observer", func(b *testing.B) {
		h := NewHeap(b, heap.Options{})
		h.Observe(func(event.Event) {})
		Heap(b, w, h)
	})
}

// BenchmarkTextbook plays each workload that a list can bear on the textbook's lists,
// with next fit and under a tracker with no guard, and counts the blocks visited.
func BenchmarkTextbook(b *testing.B) {
	sources := slices.DeleteFunc(workload.All(root), func(s workload.Source) bool { return s.Name == "million" })
	for _, list := range []textbook.List{textbook.Implicit, textbook.Explicit, textbook.Segregated} {
		b.Run(string(list), func(b *testing.B) {
			workload.Each(b, sources, func(b *testing.B, w *workload.Workload) {
				room := RoomFor(w)
				h, err := textbook.New(textbook.Options{List: list, Fit: textbook.NextFit, Bits: room.Bits, Arena: room.Arena})
				require.NoError(b, err)
				Tracker(b, w, NewTracker(b, tracker.Options{Allocator: h, Guard: tracker.NoGuard, SingleGoroutine: true}))
				requests, examined := h.Searches()
				b.ReportMetric(float64(examined)/float64(requests), "visits/search")
			})
		})
	}
}

// BenchmarkNewHeap makes a heap, allocates once and closes it.
func BenchmarkNewHeap(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		h, err := heap.New(heap.Options{})
		require.NoError(b, err)
		_, err = h.Malloc(32)
		require.NoError(b, err)
		require.NoError(b, h.Close())
	}
}

func BenchmarkHeapCheck(b *testing.B) {
	atTwoSizes(b, "blocks", 10_000, func(b *testing.B, blocks int) {
		w, h := workload.Small(blocks, blocks), NewHeap(b, heap.Options{})
		require.NoError(b, playHeap(h, make([]heap.Addr, w.Slots), w.Whole()))
		for b.Loop() {
			require.Empty(b, h.Check())
		}
	})
}

// BenchmarkMappings replaces direct mappings at random, among many.
func BenchmarkMappings(b *testing.B) {
	for _, live := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("live=", live), func(b *testing.B) {
			h := NewHeap(b, heap.Options{})
			h.Mallopt(heap.MmapThreshold, 0)
			Heap(b, workload.Mixed(live, 10_000), h)
			require.GreaterOrEqual(b, len(h.Mappings()), live-1)
		})
	}
}

// BenchmarkSegments gives each block a segment of its own, by moving the break
// in between, and then frees them all and trims.
func BenchmarkSegments(b *testing.B) {
	atTwoSizes(b, "segments", 1000, func(b *testing.B, segments int) {
		h, blocks := NewHeap(b, heap.Options{}), make([]heap.Addr, segments)
		var err error
		round := func() {
			h.Reset()
			for i := 0; i < segments && err == nil; i++ {
				h.Sbrk(heap.PageSize)
				blocks[i], err = h.Malloc(2*heap.PageSize - 256)
			}
			for i := 0; i < segments && err == nil; i++ {
				err = h.Free(blocks[i])
			}
			require.NoError(b, err)
			_, err = h.Trim(0)
		}
		round() // so that the host has the pages ready
		for b.Loop() {
			round()
		}
		require.NoError(b, err)
		require.Len(b, h.Segments(), segments)
	})
}

// atTwoSizes runs a job at its usual size and at ten times that, and reports
// the time for each item, in which any faster growth shows.
func atTwoSizes(b *testing.B, items string, usual int, job func(b *testing.B, size int)) {
	for _, size := range []int{usual, 10 * usual} {
		b.Run(fmt.Sprint(items, "=", size), func(b *testing.B) {
			b.ReportAllocs()
			job(b, size)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(size), "ns/item")
		})
	}
}
