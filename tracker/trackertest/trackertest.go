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
// finding or leak.
func New(t testing.TB) *tracker.Tracker {
	t.Helper()
	return NewWith(t, tracker.Options{})
}

// NewWith is [New] with options.
func NewWith(t testing.TB, options tracker.Options) *tracker.Tracker {
	t.Helper()
	mem, err := tracker.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		t.Helper()
		if report := mem.Report(); !report.Clean() {
			t.Errorf("the heap was misused:\n%v", report)
		}
		if err := mem.Close(); err != nil {
			t.Error(err)
		}
	})
	return mem
}
