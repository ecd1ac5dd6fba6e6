package heap_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
)

// hugeSizes returns values at and near the top of a word, its half, and beyond it.
func hugeSizes(maxWord uint64) (sizes []uint64) {
	for _, top := range []uint64{maxWord / 2, maxWord, math.MaxUint64} {
		for below := range uint64(300) {
			sizes = append(sizes, top-below, top-4096+150-below, top-65536+150-below)
		}
	}
	return append(sizes, maxWord/2+1, maxWord/2+2)
}

func TestHugeRequestsFailAndChangeNoChunk(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		options.Arena = 4 << 20
		h := newHeap(t, options)
		small, mapped := malloc(t, h, 100), malloc(t, h, 1<<20)
		before := picture(t, h)
		fails := func(p any, err error) {
			t.Helper()
			require.ErrorIs(t, err, heap.ErrOutOfMemory)
			require.Zero(t, p)
		}
		for _, size := range hugeSizes(h.Layout().MaxWord) {
			fails(h.Malloc(size))
			fails(h.Calloc(1, size))
			fails(h.Calloc(size, size))
			fails(h.Calloc(size/2+1, 2))
			fails(h.Realloc(small, size))
			fails(h.Realloc(mapped, size))
			fails(h.Memalign(128, size))
			fails(h.Memalign(size, 8))
			fails(h.Memalign(size, size))
			fails(h.Valloc(size))
			fails(h.Pvalloc(size))
			fails(h.IndependentCalloc(size, 1))
			fails(h.IndependentCalloc(2, size))
			fails(h.IndependentComalloc([]uint64{size, size, 64}))
			require.Zero(t, h.Sbrk(size))
			released, err := h.Trim(size)
			require.NoError(t, err)
			require.False(t, released)
		}
		assert.Equal(t, before, picture(t, h))
	})
}

// In the original such a size wraps, and the failed sbrk ends contiguity for good.
func TestAWrappingSizeLeavesTheBreakInUse(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		h := newHeap(t, options)
		_, err := h.Malloc(h.Layout().MaxWord - 2000)
		require.ErrorIs(t, err, heap.ErrOverflow)
		malloc(t, h, 8)
		assert.False(t, h.Segments()[0].Mapped)
	})
}

func TestRemappingAnAlignedChunkCountsItsLead(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		h := newHeap(t, options)
		malloc(t, h, 8)
		p, err := h.Memalign(1<<16, 300_000)
		require.NoError(t, err)
		p, err = h.Realloc(p, 600_000)
		require.NoError(t, err)
		usable, err := h.UsableSize(p)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, usable, uint64(600_000))
		free(t, h, p)
		assert.Equal(t, uint64(heap.PageSize), h.Footprint())
	})
}

func TestTheLargestArenasWork(t *testing.T) {
	if strconv.IntSize == 32 {
		t.Skip("needs a 64-bit host")
	}
	for _, options := range []heap.Options{{Arena: 1<<32 - heap.PageSize}, {Bits: 64, Arena: 64 << 30}} {
		h := newHeap(t, options)
		h.Mallopt(heap.MmapThreshold, -1)
		var pointers []heap.Addr
		for p, err := h.Malloc(options.Arena / 5); err == nil; p, err = h.Malloc(options.Arena / 5) {
			pointers = append(pointers, p)
		}
		require.Len(t, pointers, 4)
		free(t, h, pointers[0], pointers[2])
		assert.Empty(t, h.Check())
		assert.True(t, slices.Contains(pointers, malloc(t, h, options.Arena/6)))
	}
}
