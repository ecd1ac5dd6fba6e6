package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

func TestEachPathKeepsToItsName(t *testing.T) {
	type decisions = map[any]bool
	want := map[string]decisions{
		"exact-bin":        {decision.FromExactBin: true},
		"split":            {decision.FromLargerBin: true},
		"dv":               {decision.FromDV: true},
		"tree":             {decision.FromTree: true},
		"top":              {decision.FromTop: true},
		"grow-and-trim":    {decision.FromSystem: true, event.Sbrk: true, event.SbrkDown: true},
		"mapping":          {decision.FromMapping: true, event.Mmap: true, event.Munmap: true},
		"realloc-in-place": {decision.Grow: true, decision.Shrink: true},
		"realloc-move":     {decision.MoveBlocked: true, decision.FromTop: true, decision.FromExactBin: true},
		"realloc-remap":    {decision.Remap: true, event.Mremap: true},
		"memalign":         {"aligned": true, decision.FromTop: true},
		"calloc":           {"zeroed": true, decision.FromTop: true},
	}
	for _, source := range workload.Paths() {
		w, err := source.Load()
		require.NoError(t, err)
		h, slots := NewHeap(t, heap.Options{}), make([]heap.Addr, w.Slots)
		require.NoError(t, playHeap(h, slots, w.Whole()))

		got := decisions{}
		h.Observe(func(ev event.Event) {
			switch ev := ev.(type) {
			case decision.Chose:
				got[ev.Source] = true
			case decision.Planned:
				got[ev.Plan] = true
			case event.SystemCall:
				got[ev.Call] = true
			case decision.Aligned:
				got["aligned"] = true
			case event.Zeroed:
				got["zeroed"] = true
			}
		})
		require.NoError(t, playHeap(h, slots, w.Lap))
		assert.Equal(t, want[source.Name], got, source.Name)
	}
}
