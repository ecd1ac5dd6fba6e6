package draw_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// BenchmarkPictureInALoop draws after every free. The time for each picture
// should not grow with the heap.
func BenchmarkPictureInALoop(b *testing.B) {
	for name, picture := range map[string]string{"whatis": "whatis(p)", "hexdump": "hexdump(p)", "bins": "bins()"} {
		for _, blocks := range []int{3000, 30_000} {
			source := fmt.Sprintf("ps = [malloc(40) for i in range(%d)]\nfor p in ps:\n    free(p)\n    %s", blocks, picture)
			b.Run(fmt.Sprint(name, "/", blocks), func(b *testing.B) {
				for b.Loop() {
					in, err := script.New("bench.star", script.Config{Out: io.Discard})
					require.NoError(b, err)
					require.NoError(b, in.Run(b.Context(), source))
					in.Close()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*blocks), "ns/picture")
			})
		}
	}
}
