package bench

import (
	"io"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/tracker"
)

func BenchmarkTracker(b *testing.B) {
	workload.Each(b, workload.All(root), func(b *testing.B, w *workload.Workload) {
		Tracker(b, w, NewTracker(b, tracker.Options{Heap: RoomFor(w)}))
	})
}

// BenchmarkTrackerOptions plays the workload "small" with one option changed.
func BenchmarkTrackerOptions(b *testing.B) {
	w := workload.Small(10_000, 100_000)
	for _, setting := range []struct {
		name    string
		options tracker.Options
	}{
		{"no-guard", tracker.Options{Guard: tracker.NoGuard}},
		{"guard=64", tracker.Options{Guard: 64}},
		{"fill", tracker.Options{FillNew: tracker.NewByte, FillFreed: tracker.FreedByte}},
		{"quarantine=1MiB", tracker.Options{Quarantine: 1 << 20}},
		{"stack-depth=8", tracker.Options{StackDepth: 8}},
	} {
		b.Run(setting.name, func(b *testing.B) { Tracker(b, w, NewTracker(b, setting.options)) })
	}
}

// BenchmarkTenMillionBlocks reports what the tracker keeps for each live block,
// on Go's heap. The arena lies outside it, and is not counted.
func BenchmarkTenMillionBlocks(b *testing.B) {
	const blocks = 10_000_000
	var kept uint64
	for b.Loop() {
		before := goHeapBytes()
		t, err := tracker.New(tracker.Options{})
		for i := uint64(0); i < blocks && err == nil; i++ {
			_, err = t.Malloc(8 + i%57)
		}
		require.NoError(b, err)
		kept = goHeapBytes() - before
		require.NoError(b, t.Close())
	}
	b.ReportMetric(float64(kept)/blocks, "B/block")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/blocks, "ns/item")
}

func goHeapBytes() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func BenchmarkTrackerCheck(b *testing.B) {
	atTwoSizes(b, "blocks", 10_000, func(b *testing.B, blocks int) {
		t, _ := usedTracker(b, blocks)
		for b.Loop() {
			require.Empty(b, t.Check())
		}
	})
}

// BenchmarkLeakReport finds the leaks, half of them reachable, and writes them up.
func BenchmarkLeakReport(b *testing.B) {
	atTwoSizes(b, "blocks", 10_000, func(b *testing.B, blocks int) {
		t, slots := usedTracker(b, blocks)
		for b.Loop() {
			report := t.ReportWith(tracker.ReportOptions{Roots: slices.Values(slots[:blocks/2])})
			report.WriteFindings(io.Discard, tracker.TextOptions{})
			require.Equal(b, blocks, len(report.Leaks))
		}
	})
}

// usedTracker returns a tracker with live blocks, and holes between them.
func usedTracker(b *testing.B, blocks int) (*tracker.Tracker, []tracker.Ptr) {
	t, slots := NewTracker(b, tracker.Options{}), make([]tracker.Ptr, blocks)
	require.NoError(b, playTracker(t, slots, workload.Small(blocks, blocks).Whole()))
	return t, slots
}
