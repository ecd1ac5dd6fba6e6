package heap_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// workload makes random, correct calls, and keeps a model of every payload.
type workload struct {
	t      *testing.T
	h      *heap.Heap
	random *rand.Rand
	blocks []block
	// afterCall runs before the workload writes any payload of its own.
	afterCall func()
}

type block struct {
	p    heap.Addr
	want []byte
}

// newWorkload starts on a small arena full of noise, with low thresholds, so
// that a few thousand calls reach mappings, segments, trims and failures.
func newWorkload(t *testing.T, options heap.Options, seed uint64) *workload {
	options.Memory = bytes.Repeat([]byte{0xA7}, 448<<10)
	w := &workload{t: t, h: newHeap(t, options), random: rand.New(rand.NewPCG(seed, 1)), afterCall: func() {}}
	w.h.Mallopt(heap.MmapThreshold, 24<<10)
	w.h.Mallopt(heap.TrimThreshold, 12<<10)
	return w
}

func (w *workload) size() uint64 {
	return w.random.Uint64N([]uint64{40, 250, 250, 700, 3000, 12000, 60000}[w.random.IntN(7)])
}

func (w *workload) step() {
	h, size := w.h, w.size()
	switch n := w.random.IntN(100); {
	case n < 30:
		p, err := h.Malloc(size)
		w.adopt(p, err, nil, size)
	case n < 35:
		p, err := h.Calloc(3, size/3)
		w.adopt(p, err, make([]byte, size/3*3), size/3*3)
	case n < 41:
		alignment := uint64(1) << w.random.IntN(14)
		p, err := h.Memalign(alignment, size)
		require.Zero(w.t, uint64(p)%alignment)
		w.adopt(p, err, nil, size)
	case n < 43:
		pointers, err := h.IndependentCalloc(3, size/8)
		w.adopt(0, err, nil, 0)
		for _, p := range pointers {
			w.adopt(p, nil, make([]byte, size/8), size/8)
		}
	case n < 45:
		_, err := h.Trim(size)
		w.adopt(0, err, nil, 0)
	case n < 46:
		h.Sbrk(size / 16)
		w.afterCall()
	case len(w.blocks) == 0:
	case n < 58:
		old := w.take()
		p, err := h.Realloc(old.p, size)
		if err != nil {
			w.blocks = append(w.blocks, old)
		}
		w.adopt(p, err, old.want[:min(size, uint64(len(old.want)))], size)
	default:
		w.adopt(0, h.Free(w.take().p), nil, 0)
	}
}

// adopt checks the result of a call. A new block must start with prefix, and
// is then filled to its last usable byte.
func (w *workload) adopt(p heap.Addr, err error, prefix []byte, size uint64) {
	if !errors.Is(err, heap.ErrOutOfMemory) {
		require.NoError(w.t, err)
	}
	w.afterCall()
	if p == 0 {
		return
	}
	usable, err := w.h.UsableSize(p)
	require.NoError(w.t, err)
	require.GreaterOrEqual(w.t, usable, size)
	require.Zero(w.t, uint64(p)%w.h.Layout().Align)
	memory, err := w.h.Bytes(p, usable)
	require.NoError(w.t, err)
	require.True(w.t, bytes.HasPrefix(memory, prefix), "the contents of %v", p)
	want := bytes.Repeat([]byte{byte(w.random.Uint32())}, len(memory))
	copy(memory, want)
	w.blocks = append(w.blocks, block{p, want})
}

// take removes a random block from the model, after checking its bytes.
func (w *workload) take() block {
	i, last := w.random.IntN(len(w.blocks)), len(w.blocks)-1
	b := w.blocks[i]
	w.blocks[i], w.blocks = w.blocks[last], w.blocks[:last]
	memory, err := w.h.Bytes(b.p, uint64(len(b.want)))
	require.NoError(w.t, err)
	require.True(w.t, bytes.Equal(b.want, memory), "the contents of %v", b.p)
	return b
}

func TestRandomWorkloadsKeepTheHeapSound(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		for seed := range uint64(3) {
			w := newWorkload(t, options, seed)
			for i := range 1500 {
				w.step()
				require.Empty(t, w.h.Check(), "seed %d, call %d", seed, i)
			}
			require.Greater(t, len(w.h.Segments()), 1)
			require.NotZero(t, w.h.Served()[decision.FromMapping])

			for len(w.blocks) > 0 {
				free(t, w.h, w.take().p)
			}
			var held uint64
			for _, segment := range w.h.Segments() {
				held += segment.Size
			}
			require.Equal(t, held, w.h.Footprint())
			for c, fault := range w.h.Chunks() {
				require.Nil(t, fault)
				require.NotContains(t, []heap.State{heap.Live, heap.Mapped}, c.State)
			}
		}
	})
}
