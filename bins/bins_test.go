package bins_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

func TestForAndMinSizeAgree(t *testing.T) {
	for size, want := range map[uint64]string{
		16: "small bin 2", 248: "small bin 31", 256: "tree bin 0", 376: "tree bin 0", 384: "tree bin 1",
		608: "tree bin 2", 12<<20 - 8: "tree bin 30", 12 << 20: "tree bin 31", 1 << 40: "tree bin 31",
	} {
		assert.Equal(t, want, bins.For(size).String(), size)
	}
	for bin := bins.Bin(1); bin < bins.Count; bin++ {
		assert.Equal(t, bin, bins.For(bin.MinSize()))
		assert.Equal(t, bin-1, bins.For(bin.MinSize()-8))
	}
}

func TestBestFitIsTheSmallestThatFits(t *testing.T) {
	const slots, spacing = 200, 4096
	mem := chunk.NewMemory(make([]byte, chunk.Reserved+slots*spacing), chunk.NewLayout(32, 8, false))
	b := bins.Core[chunk.Plain32]{Bins: new(bins.New(&mem, new(event.Stream)))}
	random := rand.New(rand.NewPCG(3, 4))
	treeSize := func() uint64 { return 256 + 8*random.Uint64N(300) }
	sizes := make([]uint64, slots) // 0 where there is no chunk
	for range 4000 {
		i := random.IntN(slots)
		s := chunk.Span{Chunk: chunk.Chunk(chunk.Reserved + i*spacing), Size: sizes[i]}
		if s.Size == 0 {
			s.Size = treeSize()
			require.NoError(t, b.Insert(s))
		} else {
			require.NoError(t, b.Remove(s))
			s.Size = 0
		}
		sizes[i] = s.Size

		need, want := treeSize(), uint64(0)
		if fitting := slices.DeleteFunc(slices.Clone(sizes), func(size uint64) bool { return size < need }); len(fitting) > 0 {
			want = slices.Min(fitting)
		}
		best, err := b.BestFit(need)
		require.NoError(t, err)
		require.Equal(t, want, best.Size)
	}
	binned, faults := b.Check()
	assert.Empty(t, faults)
	assert.Len(t, binned, len(slices.DeleteFunc(sizes, func(size uint64) bool { return size == 0 })))
}
