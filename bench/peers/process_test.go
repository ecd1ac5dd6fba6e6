package peers

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/cmd/heapsim/harness"
)

// These benchmarks time whole processes. One run is one op.

// leaksFound is an exit status, of heapsim and of glibc's script.
const leaksFound = 1

// millionCalls leaves 10,000 blocks live.
func millionCalls() *workload.Workload { return workload.Small(10_000, 495_000) }

// BenchmarkReplay finds the leaks in an mtrace log, as glibc's Perl script does.
func BenchmarkReplay(b *testing.B) {
	skipUnlessLinux(b)
	compare := func(b *testing.B, log string) {
		var script time.Duration
		b.Run("mtrace", func(b *testing.B) { script = timeWithMemory(b, leaksFound, tool(b, "mtrace"), log) })
		b.Run("heapsim", func(b *testing.B) {
			reportRatio(b, script, timeWithMemory(b, leaksFound, buildHeapsim(b), "replay", log), "mtrace/this")
		})
	}
	b.Run("small", func(b *testing.B) { compare(b, scratchFile(b, "log", workload.Mtrace(millionCalls().Whole()))) })
	b.Run("perl", func(b *testing.B) {
		log, starter := filepath.Join(b.TempDir(), "log"), program(b, "mtrace.c", "-shared", "-fPIC")[0]
		run(b, 0, []string{
			"env", "MALLOC_TRACE=" + log, "LD_PRELOAD=libc_malloc_debug.so.0:" + starter,
			tool(b, "perl"), "-e", `for my $i (1 .. 100000) { $h{$i % 20000} = [map { "x" x ($i % 50) } 1 .. 3] }`,
		})
		compare(b, log)
	})
}

func TestTheDriverMakesEveryCall(t *testing.T) {
	skipUnlessLinux(t)
	w, d := workload.Small(100, 100), newDriver(t)
	// Its own few calls are the same in both runs.
	recorded := func(calls int) int {
		argv := recording(t, d.argv(t, w, calls))
		run(t, 0, argv)
		count := 0
		require.NoError(t, harness.ReadTrace(argv[3], func(*harness.Call) { count++ }))
		return count
	}
	assert.Equal(t, 1234, recorded(1234)-recorded(0))
}

func recording(tb testing.TB, argv []string) []string {
	tool(tb, "cc")
	return slices.Concat([]string{buildHeapsim(tb), "record", "-o", filepath.Join(tb.TempDir(), "trace"), "--"}, argv)
}

func skipUnlessLinux(tb testing.TB) {
	if runtime.GOOS != "linux" {
		skip(tb, errors.New("heapsim runs programs only on Linux"))
	}
}

func buildHeapsim(tb testing.TB) string {
	program := filepath.Join(tb.TempDir(), "heapsim.exe") // Windows needs the ending, and no other system minds
	run(tb, 0, []string{"go", "build", "-C", root, "-o", program, "./cmd/heapsim"})
	return program
}

// timeWithMemory reports the memory of a command's largest process, and returns its mean time.
func timeWithMemory(b *testing.B, status int, argv ...string) time.Duration {
	// A child's own count would start from the size of this process.
	usage := filepath.Join(b.TempDir(), "usage")
	argv = slices.Concat([]string{tool(b, "time"), "--quiet", "--format=%M", "--output=" + usage}, argv)
	for b.Loop() {
		run(b, status, argv)
	}
	text, err := os.ReadFile(usage)
	require.NoError(b, err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	require.NoError(b, err)
	b.ReportMetric(kibibytes/1024, "peak-MiB")
	return b.Elapsed() / time.Duration(b.N)
}

func run(tb testing.TB, status int, argv []string) {
	var stderr strings.Builder
	cmd := exec.CommandContext(tb.Context(), argv[0], argv[1:]...)
	cmd.Stderr = &stderr
	err := cmd.Run()
	require.Equal(tb, status, cmd.ProcessState.ExitCode(), "%s: %v\n%s", argv[0], err, &stderr)
}

func output(tb testing.TB, name string, args ...string) string {
	printed, err := exec.CommandContext(tb.Context(), name, args...).Output()
	require.NoError(tb, err)
	return string(printed)
}
