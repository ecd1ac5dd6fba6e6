package machine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

func do(t *testing.T, m *machine.Machine, call machine.Call) (result machine.Result) {
	require.NoError(t, m.Do(&call, &result))
	return result
}

func TestWhatEachKindOfMachineKnowsOfItsBlocks(t *testing.T) {
	for _, raw := range []bool{false, true} {
		m, err := machine.New("t", machine.Settings{Raw: raw, Options: tracker.Options{Quarantine: 1024}})
		require.NoError(t, err)
		kept := do(t, m, machine.Call{Op: machine.Malloc, Size: 10}).Ptr
		freed := do(t, m, machine.Call{Op: machine.Malloc, Size: 20}).Ptr
		result := do(t, m, machine.Call{Op: machine.Free, Ptr: freed})

		assert.False(t, m.Survives(freed, &result))
		assert.Equal(t, !raw, m.KeptBack(freed.Addr()))
		assert.False(t, m.KeptBack(kept.Addr()))
		assert.Equal(t, !raw, m.Checks(machine.Write))
		assert.False(t, m.Checks(machine.Poke))
		assert.EqualValues(t, 1, m.LiveBlocks())
		_, known := m.AskedBytes()
		assert.Equal(t, !raw, known)
		_, err = m.Leaks(tracker.ReportOptions{})
		assert.Equal(t, raw, err != nil)

		strays := m.StrayWrites()
		do(t, m, machine.Call{Op: machine.Memset, Ptr: kept, Size: 10})
		assert.Equal(t, raw, m.StrayWrites() > strays)
		do(t, m, machine.Call{Op: machine.Memset, Ptr: kept, Size: 11})
		assert.Greater(t, m.StrayWrites(), strays)
		require.NoError(t, m.Close())
	}
}

// starved is a heap whose host has no memory for a realloc.
type starved struct{ *heap.Heap }

func (starved) Realloc(heap.Addr, uint64) (heap.Addr, error) { return 0, heap.ErrHostMemory }

func TestARawReallocThatTheHostRefusesEndsTheRun(t *testing.T) {
	h, err := heap.New(heap.Options{})
	require.NoError(t, err)
	m, err := machine.Around("t", starved{h}, machine.Settings{Raw: true})
	require.NoError(t, err)
	defer m.Close()
	assert.ErrorIs(t, m.Do(&machine.Call{Op: machine.Realloc, Size: 8}, new(machine.Result)), heap.ErrHostMemory)
}
