package peers

import (
	"path/filepath"
	"testing"
	"time"
)

// These benchmarks set the commands that study a long run beside the plainest
// one that makes the same calls. One run is one op.

// BenchmarkStudyTrace takes a recording of Python's 11 million calls. The
// target of compare is the time of 15 replays.
func BenchmarkStudyTrace(b *testing.B) {
	skipUnlessLinux(b)
	b.Setenv("PYTHONMALLOC", "malloc")
	heapsim, trace := buildHeapsim(b), filepath.Join(b.TempDir(), "churn.trace.gz")
	run(b, 0, append([]string{heapsim, "record", "-o", trace, "--"}, program(b, "python")...))
	var replay time.Duration
	b.Run("replay", func(b *testing.B) { replay = timeWithMemory(b, leaksFound, heapsim, "replay", trace) })
	b.Run("compare", func(b *testing.B) {
		reportRatio(b, timeWithMemory(b, 0, heapsim, "compare", trace), replay, "replays")
	})
}

// BenchmarkStudyScript makes the page of a script of 82,500 calls.
func BenchmarkStudyScript(b *testing.B) {
	skipUnlessLinux(b)
	const script = "testdata/holes.star"
	heapsim, page := buildHeapsim(b), filepath.Join(b.TempDir(), "page.html")
	var plain time.Duration
	b.Run("run", func(b *testing.B) { plain = timeWithMemory(b, leaksFound, heapsim, "run", script) })
	b.Run("view", func(b *testing.B) {
		reportRatio(b, timeWithMemory(b, leaksFound, heapsim, "view", "-o", page, script), plain, "runs")
	})
}
