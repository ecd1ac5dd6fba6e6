package heap_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

func TestWithoutMmapEverythingComesFromTheBreak(t *testing.T) {
	h := newHeap(t, heap.Options{NoMmap: true, Limit: 2 << 20})
	malloc(t, h, 1<<20)
	_, err := h.Malloc(1 << 20)
	require.ErrorIs(t, err, heap.ErrOutOfMemory)
	malloc(t, h, 300<<10) // a failure does not end the use of sbrk
	assert.Empty(t, h.Mappings())
	assert.Equal(t, []heap.Segment{{Base: chunk.Reserved, Size: h.Footprint()}}, h.Segments())
	assert.LessOrEqual(t, h.MaxFootprint(), uint64(2<<20))
}

func TestACloneGoesItsOwnWay(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		w := newWorkload(t, options, 9)
		for range 400 {
			w.step()
		}
		twin, err := w.h.Clone(slices.Clone(w.h.Arena()))
		require.NoError(t, err)
		var results [2][]any
		for i, h := range []heap.Allocator{w.h, twin} {
			for _, b := range w.blocks {
				p, err := h.Realloc(b.p, 2*uint64(len(b.want)))
				results[i] = append(results[i], p, err, h.Footprint())
			}
			require.Empty(t, h.Check())
		}
		assert.Equal(t, results[0], results[1])
	})
}

// Whatever a chunk's state, its parts must meet those of the next.
func TestPartsCoverTheHeap(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		w := newWorkload(t, options, 10)
		for range 600 {
			w.step()
		}
		for _, segment := range w.h.Segments() {
			var end heap.Addr
			for c, fault := range w.h.ChunksIn(segment) {
				require.Nil(t, fault)
				for _, part := range w.h.Parts(c.Span, c.State) {
					require.True(t, end == 0 || part.Start == end, "%v: %+v", c, part)
					end = part.End
				}
			}
			require.LessOrEqual(t, end, segment.End())
		}
		for _, mapping := range w.h.Mappings() {
			parts := w.h.Parts(mapping.Chunk, heap.Mapped)
			require.Equal(t, mapping.Base+heap.Addr(mapping.Size), parts[len(parts)-1].End)
		}
	})
}
