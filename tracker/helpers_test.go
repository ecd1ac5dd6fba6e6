package tracker_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
)

func newTracker(t testing.TB, options tracker.Options) *tracker.Tracker {
	options.Heap.Arena = 16 << 20 // a 32-bit host has room for only three of the default
	mem, err := tracker.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, mem.Close()) })
	return mem
}

// must returns the value of a call that cannot fail in the test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// line returns the number of the line that calls it.
func line() int {
	_, _, number, _ := runtime.Caller(1)
	return number
}

// poke writes behind the tracker's back.
func poke(mem *tracker.Tracker, p tracker.Ptr, text string) {
	copy(must(mem.Bytes(p, uint64(len(text)))), text)
}

// only returns the single mistake of a run, which must be of this kind.
func only(t *testing.T, mem *tracker.Tracker, kind tracker.Kind) tracker.Finding {
	t.Helper()
	report := mem.Report()
	require.Len(t, report.Mistakes, 1, "%v", report)
	require.Equal(t, kind, report.Mistakes[0].Kind, "%v", report)
	return report.Mistakes[0]
}
