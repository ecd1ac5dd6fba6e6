package replay_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
)

func filled(t *testing.T, text string) *trace.Calls {
	t.Helper()
	calls := read(t, text, 0)
	require.NoError(t, calls.Fill(t.Context()))
	return calls
}

func TestMinArenaAgreesWithTryingEverySize(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text strings.Builder
		for range 30 {
			fmt.Fprintf(&text, "r %d %d\n", random.IntN(4), random.IntN(4)*random.IntN(150_000))
		}
		calls, s := filled(t, text.String()), settings(t, fmt.Sprint("guard=", seed%2*8))
		found, err := replay.FindMinArena(t.Context(), calls, s)
		require.NoError(t, err)
		assert.True(t, found.Smallest)

		for s.Heap.Arena = heap.MinArena; s.Heap.Arena <= found.Size; s.Heap.Arena += heap.PageSize {
			player, err := play(t, calls.All(), s)
			player.Machine.Close()
			require.Equal(t, s.Heap.Arena == found.Size, err == nil, "seed %d, arena %d", seed, s.Heap.Arena)
		}
	}
}

func TestLighterSettingsPlaceBlocksAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var text strings.Builder
	for range 300 {
		fmt.Fprintf(&text, "r %d %d\n", random.IntN(8), 1+random.IntN(1<<random.IntN(20)))
	}
	calls := filled(t, text.String())
	for _, choice := range []string{"footers=true", "dlmalloc=2.8.6", "allocator=explicit", "allocator=segregated"} {
		full := settings(t, choice)
		light := replay.Lighter(full, calls)
		require.True(t, light.Heap.SkipPayloads)
		var places [2][]heap.Addr
		for i, s := range []machine.Settings{full, light} {
			player, err := play(t, calls.All(), s)
			require.NoError(t, err)
			for block := range player.Live() {
				places[i] = append(places[i], block.Ptr.Addr())
			}
		}
		assert.Equal(t, places[0], places[1], choice)
	}
}

func TestMinArenaBelowOneThatFails(t *testing.T) {
	// With no room for a second mapping, block 2 reuses top, and the free memory
	// stays in one piece. With more room it is mapped, and cuts that piece in two.
	calls, s := filled(t, "a 0 200000\nf 0\na 1 270000\na 2 270000\nf 1\na 3 400000\n"), settings(t)
	found, err := replay.FindMinArena(t.Context(), calls, s)
	require.NoError(t, err)
	assert.EqualValues(t, (16+66+98)*heap.PageSize, found.Size) // reserved, block 2, block 3
	s.Heap.Arena = 900_000
	_, err = play(t, calls.All(), s)
	assert.ErrorIs(t, err, heap.ErrOutOfMemory)
}

func TestNoArenaServes(t *testing.T) {
	found, err := replay.FindMinArena(t.Context(), filled(t, "a 0 5000000000\n"), settings(t))
	require.NoError(t, err)
	assert.Zero(t, found.Size)
	assert.False(t, found.Smallest)
}

func TestTheSmallestLimitServesAndAPageLessDoesNot(t *testing.T) {
	var text strings.Builder
	for size := 100_000; size < 3_000_000; size += size / 4 {
		fmt.Fprintf(&text, "r 0 %d\na %[1]d 8\n", size)
	}
	calls := filled(t, text.String())
	serves := func(limit uint64, choices ...string) bool {
		_, err := play(t, calls.All(), settings(t, append(choices, fmt.Sprint("limit=", limit))...))
		return err == nil
	}
	found, err := replay.FindMinArena(t.Context(), calls, settings(t))
	require.NoError(t, err)
	with, without := found.WithMmap.Size, found.WithoutMmap.Size
	assert.Greater(t, without, 2*with, "with no mremap, a growing block leaves its old places behind")
	assert.True(t, serves(with) && serves(without, "mmap=false"))
	assert.False(t, serves(with-heap.PageSize) || serves(without-1, "mmap=false"))

	found, err = replay.FindMinArena(t.Context(), calls, settings(t, "allocator=explicit"))
	require.NoError(t, err)
	assert.Nil(t, found.WithMmap)
	assert.True(t, serves(found.WithoutMmap.Size, "allocator=explicit"))
	assert.False(t, serves(found.WithoutMmap.Size-1, "allocator=explicit"))
	_, err = play(t, calls.All(), settings(t, "allocator=explicit", fmt.Sprint("arena=", found.Size)))
	assert.NoError(t, err)
}
