package tracker_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
)

func TestAClaimKeepsTheDamageDoneBeforeIt(t *testing.T) {
	for name, want := range map[string]struct {
		offset int64
		kind   tracker.Kind
	}{"none": {0, ""}, "guard": {20, tracker.Overrun}, "head": {-2, tracker.HeapCorruption}} {
		t.Run(name, func(t *testing.T) {
			heap, err := tracker.New(tracker.Options{})
			require.NoError(t, err)
			defer heap.Close()
			reserved, ok := heap.Reserve(24)
			require.True(t, ok)
			start := tracker.At(reserved.Addr)
			guard, _ := heap.Bytes(start.Add(20), tracker.DefaultGuard)
			copy(guard, bytes.Repeat([]byte{tracker.GuardByte}, len(guard)))
			written, _ := heap.Bytes(start.Add(want.offset), 1)
			written[0] = 'x'

			err = heap.Free(heap.Claim(reserved, tracker.Malloc, 20, tracker.Line(3)))
			if want.kind == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorIs(t, err, want.kind)
			}
			assert.EqualValues(t, 1, heap.Stats().MallocCalls)
		})
	}
}

func TestAMadeUpReservationPanicsAndReadsNothing(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	assert.Panics(t, func() { mem.Claim(tracker.Reservation{Addr: 1 << 46}, tracker.Malloc, 8, 0) })
}
