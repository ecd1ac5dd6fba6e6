package heap_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
)

func newHeap(t testing.TB, options heap.Options) *heap.Heap {
	options.Arena = cmp.Or(options.Arena, 16<<20) // a 32-bit host has room for only three of the default
	h, err := heap.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.Close()) })
	return h
}

func malloc(t testing.TB, h *heap.Heap, size uint64) heap.Addr {
	p, err := h.Malloc(size)
	require.NoError(t, err)
	return p
}

func free(t testing.TB, h *heap.Heap, pointers ...heap.Addr) {
	for _, p := range pointers {
		require.NoError(t, h.Free(p))
	}
}

// variants has every version and word size, and each other option at least once.
var variants = []heap.Options{
	{Version: heap.V283, Bits: 32},
	{Version: heap.V283, Bits: 64},
	{Version: heap.V286, Bits: 32},
	{Version: heap.V286, Bits: 64},
	{Version: heap.V283, Bits: 32, Align: 64, Footers: true},
	{Version: heap.V286, Bits: 64, Align: 32, Footers: true},
	{Version: heap.V286, Bits: 32, Align: 16},
}

func forEachVariant(t *testing.T, test func(t *testing.T, options heap.Options)) {
	for _, o := range variants {
		t.Run(fmt.Sprint(o.Version, "-", o.Bits, "-", o.Align, "-", o.Footers), func(t *testing.T) { test(t, o) })
	}
}
