package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

func TestEachPathKeepsToItsName(t *testing.T) {
	type decisions = map[any]bool
	want := map[string]decisions{
		"exact-bin":        {heap.FromExactBin: true},
		"split":            {heap.FromLargerBin: true},
		"dv":               {heap.FromDV: true},
		"tree":             {heap.FromTree: true},
		"top":              {heap.FromTop: true},
		"grow-and-trim":    {heap.FromSystem: true, heap.Sbrk: true, heap.SbrkDown: true},
		"mapping":          {heap.FromMapping: true, heap.Mmap: true, heap.Munmap: true},
		"realloc-in-place": {heap.Grow: true, heap.Shrink: true},
		"realloc-move":     {heap.MoveBlocked: true, heap.FromTop: true, heap.FromExactBin: true},
		"realloc-remap":    {heap.Remap: true, heap.Mremap: true},
		"memalign":         {"aligned": true, heap.FromTop: true},
		"calloc":           {"zeroed": true, heap.FromTop: true},
	}
	for _, source := range workload.Paths() {
		w, err := source.Load()
		require.NoError(t, err)
		h, slots := NewHeap(t, heap.Options{}), make([]heap.Addr, w.Slots)
		require.NoError(t, playHeap(h, slots, w.Whole()))

		got := decisions{}
		h.Observe(func(event chunk.Event) {
			switch event := event.(type) {
			case heap.Chose:
				got[event.Source] = true
			case heap.Planned:
				got[event.Plan] = true
			case heap.SystemCall:
				got[event.Call] = true
			case heap.Aligned:
				got["aligned"] = true
			case heap.Zeroed:
				got["zeroed"] = true
			}
		})
		require.NoError(t, playHeap(h, slots, w.Lap))
		assert.Equal(t, want[source.Name], got, source.Name)
	}
}
