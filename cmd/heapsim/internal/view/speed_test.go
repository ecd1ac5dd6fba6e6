package view

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkPage records a heap that fills up and then has every other block
// freed. The time for each call should not grow with the heap.
func BenchmarkPage(b *testing.B) {
	for _, blocks := range []int{6000, 60_000} {
		source := fmt.Sprintf(`
ps = [malloc(8 + i * 7919 %% 900) for i in range(%d)]
for i in range(len(ps) // 2):
    free(ps[i * 7919 %% (len(ps) // 2) * 2])`, blocks)
		b.Run(fmt.Sprint(blocks), func(b *testing.B) {
			calls := 0
			for b.Loop() {
				recording, err := recordScript(b.Context(), "bench.star", source, nil, Range{})
				require.NoError(b, err)
				require.NoError(b, recording.WritePage(io.Discard))
				calls += recording.Last
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(calls), "ns/call")
		})
	}
}
