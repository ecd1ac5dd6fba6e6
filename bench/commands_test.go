package bench

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/cmd/heapsim/harness"
)

// These benchmarks run whole commands in this process. One run is one op.

func BenchmarkReplay(b *testing.B) {
	for _, trace := range workload.TraceFiles(root) {
		b.Run(trace.Name, func(b *testing.B) {
			calls := 0
			require.NoError(b, harness.ReadTrace(trace.Path, func(*harness.Call) { calls++ }))
			w, err := workload.FromTrace(trace.Path)
			require.NoError(b, err)
			room, err := RoomFor(w).Resolve()
			require.NoError(b, err)
			timeCommand(b, "replay", fmt.Sprint("--bits=", room.Bits), fmt.Sprint("--arena=", room.Arena), trace.Path)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(calls), "ns/item")
		})
	}
	atTwoSizes(b, "calls", 100_000, func(b *testing.B, calls int) { timeCommand(b, "replay", mixedTrace(b, calls)) })
}

func BenchmarkCompare(b *testing.B) {
	atTwoSizes(b, "calls", 10_000, func(b *testing.B, calls int) { timeCommand(b, "compare", mixedTrace(b, calls)) })
}

func BenchmarkView(b *testing.B) {
	atTwoSizes(b, "calls", 1000, func(b *testing.B, calls int) {
		timeCommand(b, "view", "-o", filepath.Join(b.TempDir(), "page.html"), mixedTrace(b, calls))
	})
}

func BenchmarkExplain(b *testing.B) {
	for _, level := range []string{"1", "2"} {
		b.Run("level="+level, func(b *testing.B) {
			atTwoSizes(b, "blocks", 1000, func(b *testing.B, blocks int) {
				timeCommand(b, "run", "--explain="+level, holeyScript(b, blocks, ""))
			})
		})
	}
}

// BenchmarkLook runs a script that makes a heap and looks at it once. What the
// look costs is the difference from "nothing".
func BenchmarkLook(b *testing.B) {
	for _, look := range []string{"nothing", "dump()", "bins()", "whatis(kept[-1])", "leaks()", "check()"} {
		name, _, _ := strings.Cut(look, "(")
		b.Run(name, func(b *testing.B) {
			atTwoSizes(b, "blocks", 10_000, func(b *testing.B, blocks int) {
				timeCommand(b, "run", holeyScript(b, blocks, strings.TrimPrefix(look, "nothing")))
			})
		})
	}
}

func BenchmarkQuiz(b *testing.B) {
	atTwoSizes(b, "exercises", 12, func(b *testing.B, count int) { timeCommand(b, "quiz", "--answers", fmt.Sprint("--count=", count)) })
}

func timeCommand(b *testing.B, args ...string) {
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, harness.Run(io.Discard, args...))
	}
}

// mixedTrace writes a log in which the heap grows with the number of calls.
func mixedTrace(b *testing.B, calls int) string {
	live := calls / 10
	return scratchFile(b, "mixed.mtrace", workload.Mtrace(workload.Mixed(live, (calls-live)/2).Whole()))
}

// holeyScript writes a script that allocates blocks and frees every other one.
func holeyScript(b *testing.B, blocks int, lastLine string) string {
	return scratchFile(b, "holey.star", fmt.Appendf(nil, `
blocks = [malloc(8 + i * 37 %% 600) for i in range(%d)]
for p in blocks[::2]:
    free(p)
kept = blocks[1::2]
%s`, blocks, lastLine))
}
