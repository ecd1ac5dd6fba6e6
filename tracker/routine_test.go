package tracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

func TestAPanicInTheUsersCodeLeavesTheTrackerUsable(t *testing.T) {
	mem := newTracker(t, tracker.Options{OnFinding: func(tracker.Finding) { panic("finding") }})
	p, err := mem.Malloc(8)
	require.NoError(t, err)
	require.NoError(t, mem.Free(p))
	assert.PanicsWithValue(t, "finding", func() { _ = mem.Free(p) })

	p, err = mem.Malloc(8)
	require.NoError(t, err)
	mem.Allocator().Observe(func(event.Event) { panic("event") })
	assert.PanicsWithValue(t, "event", func() { _, _ = mem.Malloc(8) })
	assert.PanicsWithValue(t, "event", func() { _ = mem.Free(p) })
	assert.Equal(t, uint64(3), mem.Stats().FreeCalls)
}

func TestAPanicInDiscardLeavesTheTrackerUsable(t *testing.T) {
	mem := newTracker(t, tracker.Options{Heap: heap.Options{
		Memory:  make([]byte, 16<<20),
		Discard: func([]byte) error { panic("discard") },
	}})
	assert.PanicsWithValue(t, "discard", func() { _, _ = mem.Malloc(1 << 20) })
	assert.Equal(t, uint64(1), mem.Stats().MallocCalls)
}

func TestPrefetchTakesAnyPointerAndChangesNothing(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	live, wrecked, stale := must(mem.Malloc(8)), must(mem.Malloc(8)), must(mem.Malloc(8))
	require.NoError(t, mem.Free(stale))
	poke(mem, wrecked.Add(-4), "\xff\xff\xff\xff")
	before := mem.Stats()
	mem.Prefetch([]tracker.Ptr{live, wrecked, stale, {}, tracker.At(1), tracker.At(1 << 60), tracker.Outside(64)})
	assert.Equal(t, before, mem.Stats())
	assert.Empty(t, mem.Findings())
}
