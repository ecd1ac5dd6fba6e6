package replay_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
)

func filled(t *testing.T, text string) *replay.Tape {
	t.Helper()
	tape := replay.NewTape(read(t, text, 0))
	t.Cleanup(tape.Close)
	require.NoError(t, tape.Fill(t.Context()))
	return tape
}

func TestTapeGivesBackEveryCall(t *testing.T) {
	text := recording(strings.Repeat("calloc 3 7 0x500 0; memalign 64 18446744073709551615 0x0 0; memalign 64 9 0x600 0; "+
		"realloc 0x500 70000 0x7000 0; free 0x500 0; free 0x7001 0; free 0xffffffffffffffff 0; free 0x7000 0; free 0x600 0; ", 8000))
	reader, kept := read(t, text, 0), 0
	require.NoError(t, filled(t, text).Each(t.Context(), func(got *trace.Call) {
		want, err := reader.Next()
		for err == nil && want.Failed {
			want, err = reader.Next()
		}
		require.NoError(t, err)
		if want.Pointer != trace.Wild {
			want.Address = 0
		}
		if kept++; *want != *got {
			require.Equal(t, want, got)
		}
	}))
	assert.Equal(t, 8*8000, kept)
}

func TestMinArenaAgreesWithTryingEverySize(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text strings.Builder
		for range 30 {
			fmt.Fprintf(&text, "r %d %d\n", random.IntN(4), random.IntN(4)*random.IntN(150_000))
		}
		tape, s := filled(t, text.String()), settings(t, fmt.Sprint("guard=", seed%2*8))
		found, err := tape.FindMinArena(t.Context(), s, func(uint64) {})
		require.NoError(t, err)
		assert.True(t, found.Smallest)

		for s.Heap.Arena = heap.MinArena; s.Heap.Arena <= found.Size; s.Heap.Arena += heap.PageSize {
			player, err := play(t, tape.Rewound(), s)
			player.Machine.Close()
			require.Equal(t, s.Heap.Arena == found.Size, err == nil, "seed %d, arena %d", seed, s.Heap.Arena)
		}
	}
}

func TestMinArenaBelowOneThatFails(t *testing.T) {
	// With no room for a second mapping, block 2 reuses top, and the free memory
	// stays in one piece. With more room it is mapped, and cuts that piece in two.
	tape, s := filled(t, "a 0 200000\nf 0\na 1 270000\na 2 270000\nf 1\na 3 400000\n"), settings(t)
	found, err := tape.FindMinArena(t.Context(), s, func(uint64) {})
	require.NoError(t, err)
	assert.EqualValues(t, (16+66+98)*heap.PageSize, found.Size) // reserved, block 2, block 3
	s.Heap.Arena = 900_000
	_, err = play(t, tape.Rewound(), s)
	assert.ErrorIs(t, err, heap.ErrOutOfMemory)
}

func TestNoArenaServes(t *testing.T) {
	found, err := filled(t, "a 0 5000000000\n").FindMinArena(t.Context(), settings(t), func(uint64) {})
	require.NoError(t, err)
	assert.Zero(t, found.Size)
	assert.False(t, found.Smallest)
}

func TestProfile(t *testing.T) {
	text := recording(`frame 1 "/lib/libc.so.6" 0x1 "strdup" "" 0; frame 2 "a" 0x2 "copy" "a.c" 4; frame 3 "a" 0x3 "main" "a.c" 9; ` +
		"stack 1 1 2 3; stack 2 3; malloc 7 0x500 1; malloc 5 0x600 1; realloc 0x600 40 0x700 2; malloc 100 0x800 0; free 0x800 0")
	var file bytes.Buffer
	require.NoError(t, filled(t, text).WriteProfile(t.Context(), &file))
	parsed, err := profile.Parse(&file)
	require.NoError(t, err)
	got := map[string][]int64{}
	for _, sample := range parsed.Sample {
		stack := ""
		for _, location := range sample.Location {
			stack += fmt.Sprintf("%s:%d ", location.Line[0].Function.Name, location.Line[0].Line)
		}
		got[stack] = sample.Value
	}
	assert.Equal(t, map[string][]int64{
		"copy:4 main:9 ":               {2, 12, 1, 7},
		"main:9 ":                      {1, 40, 1, 40},
		"blocks of 64 to 127 bytes:0 ": {1, 100, 0, 0},
	}, got)
}
