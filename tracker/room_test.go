package tracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
)

func TestAReallocLoopUnderQuarantineCopiesLittle(t *testing.T) {
	heap, err := tracker.New(tracker.Options{Quarantine: 1 << 20})
	require.NoError(t, err)
	defer heap.Close()
	const least, most = 8 << 10, 400 << 10
	p, err := heap.Malloc(least)
	require.NoError(t, err)
	require.NoError(t, heap.Write(p, []byte("kept")))

	var copied uint64
	resize := func(size uint64) {
		q, err := heap.Realloc(p, size)
		require.NoError(t, err)
		if q.Addr() != p.Addr() {
			copied += size
		}
		p = q
	}
	resize(least + 1)
	assert.NotZero(t, copied, "the first step moves the block, to catch a stale pointer")
	for size := uint64(least + 40); size < most; size += 40 {
		resize(size)
	}
	for size := uint64(most); size >= least; size -= 40 {
		resize(size)
	}
	assert.Less(t, copied, uint64(20*most))
	text, err := heap.Bytes(p, 4)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(text))
	assert.Empty(t, heap.Check())

	resize(least)
	guard, _ := heap.Bytes(tracker.At(p.Addr()).Add(least), 1)
	guard[0] = 0
	assert.ErrorIs(t, heap.Free(p), tracker.Overrun)
}

func TestDeleteOfAnArrayPastItsCountIsMismatched(t *testing.T) {
	for offset, want := range map[int64]tracker.Kind{8: tracker.MismatchedFree, 16: tracker.MismatchedFree, 24: tracker.InvalidFree} {
		heap, err := tracker.New(tracker.Options{})
		require.NoError(t, err)
		array, err := heap.New(tracker.OperatorNewArray, 0, 104)
		require.NoError(t, err)
		assert.ErrorIs(t, heap.Delete(tracker.OperatorNew, tracker.At(array.Addr()).Add(offset)), want)
		assert.Equal(t, want == tracker.InvalidFree, heap.Stats().ActiveBlocks == 1)
		require.NoError(t, heap.Close())
	}
}
