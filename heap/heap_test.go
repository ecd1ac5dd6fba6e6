package heap_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/heap"
)

func TestWrongOptionsAreNamed(t *testing.T) {
	for message, options := range map[string]heap.Options{
		"version must be":   {Version: "2.7.2"},
		"bits must be":      {Bits: 16},
		"alignment must be": {Align: 24},
		"too small":         {Arena: 65536},
		"of 0 bytes":        {Memory: []byte{}},
		"needs 64 bits":     {Arena: 4 << 30},
		"the limit is":      {Bits: 64, Arena: 1 << 50},
	} {
		_, err := heap.New(options)
		assert.ErrorContains(t, err, message)
	}
}

func TestTheCallersSliceIsTheArena(t *testing.T) {
	memory := make([]byte, 100_000)
	h := newHeap(t, heap.Options{Memory: memory})
	assert.Equal(t, uint64(24*heap.PageSize), h.Options().Arena)
	p := malloc(t, h, 20)
	assert.Equal(t, []byte{24 | 3, 0, 0, 0}, memory[p-4:p])
}

func TestBytesReachesOnlyWhatWasHandedOut(t *testing.T) {
	h := newHeap(t, heap.Options{})
	malloc(t, h, 8)
	first, second := malloc(t, h, 1<<20), malloc(t, h, 1<<20)
	free(t, h, first)
	for _, c := range []struct {
		addr heap.Addr
		size uint64
		ok   bool
	}{
		{0x10000, 4096, true}, {0x10000, 4097, false}, {0xFFFF, 2, false}, {0, 1, false},
		{second, 1 << 20, true}, {second, 2 << 20, false}, {first, 1, false}, {second, 1<<64 - 1, false},
	} {
		memory, err := h.Bytes(c.addr, c.size)
		if c.ok {
			assert.Len(t, memory, int(c.size))
		} else {
			assert.ErrorIs(t, err, heap.ErrUnmapped, "%v", c)
		}
	}
}

func TestReusedPagesReadAsZero(t *testing.T) {
	h := newHeap(t, heap.Options{})
	const size = 1<<20 + 100
	for range 2 {
		p, err := h.Calloc(1, size)
		require.NoError(t, err)
		memory, err := h.Bytes(p, size)
		require.NoError(t, err)
		require.Equal(t, make([]byte, size), memory)
		memory[0], memory[size/2], memory[size-1] = 1, 2, 3
		free(t, h, p)
	}
}

func TestResetStartsAfresh(t *testing.T) {
	h := newHeap(t, heap.Options{})
	first := malloc(t, h, 500)
	malloc(t, h, 8)
	free(t, h, first)
	h.Reset()
	assert.Zero(t, h.Footprint())
	assert.Equal(t, first, malloc(t, h, 900))
	assert.Empty(t, h.Check())
}

func TestAClosedHeapRefusesEveryCall(t *testing.T) {
	h := newHeap(t, heap.Options{})
	p := malloc(t, h, 8)
	require.NoError(t, h.Close())
	_, mallocErr := h.Malloc(300)
	_, alignErr := h.Memalign(64, 8)
	_, reallocErr := h.Realloc(p, 99)
	_, bytesErr := h.Bytes(p, 1)
	for _, err := range []error{mallocErr, alignErr, reallocErr, bytesErr, h.Free(p)} {
		assert.ErrorIs(t, err, heap.ErrClosed)
	}
	assert.Zero(t, h.Sbrk(8))
	assert.Empty(t, h.Check())
	for entry, fault := range h.Bin(bins.FirstTree) {
		t.Errorf("a closed heap has %v in a bin: %v", entry, fault)
	}
}
