// Package trackertest gives a Go test a tracker that checks itself:
//
//	func TestList(t *testing.T) {
//		mem := trackertest.New(t)
//		...
//	}
package trackertest

import (
	"testing"

	"github.com/heapsim/heapsim/tracker"
)

// New returns a tracker that fails the test, when it ends, if there is any
// finding or leak. It is closed then, which ends the life of any slice from
// [tracker.Tracker.Bytes].
func New(t testing.TB) *tracker.Tracker {
	t.Helper()
	return NewWith(t, tracker.Options{})
}

// NewWith is [New] with options.
func NewWith(t testing.TB, options tracker.Options) *tracker.Tracker {
	t.Helper()
	var seen []tracker.Finding // so that a Reset hides nothing
	notify := options.OnFinding
	options.OnFinding = func(f tracker.Finding) {
		if seen = append(seen, f); notify != nil {
			notify(f)
		}
	}
	mem, err := tracker.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		t.Helper()
		report := mem.Report()
		if report.Mistakes, report.Dropped = seen, 0; !report.Clean() {
			t.Errorf("the heap was misused:\n%v", report)
		}
		if err := mem.Close(); err != nil {
			t.Error(err)
		}
	})
	return mem
}
