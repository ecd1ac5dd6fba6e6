package script_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// BenchmarkLoop has about as many checked operations as calls of the heap.
func BenchmarkLoop(b *testing.B) {
	const source = `
blocks, total = [malloc(8) for i in range(100)], 0
for i in range(100000):
    j = i % 100
    free(blocks[j])
    blocks[j] = malloc(j * 3 + total % 7)
    total += j
`
	for b.Loop() {
		in, err := script.New("t.star", script.Config{Out: io.Discard})
		require.NoError(b, err)
		require.NoError(b, in.Run(b.Context(), source))
		require.NoError(b, in.Close())
	}
}
