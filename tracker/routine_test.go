package tracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk/event"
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
