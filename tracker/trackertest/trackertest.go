// Package trackertest gives a Go test a tracker that checks itself:
//
//	func TestList(t *testing.T) {
//		mem := trackertest.New(t)
//		...
//	}
package trackertest

import (
	"cmp"
	"testing"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// A test can afford to look harder than a tracker does by default.
const (
	// DefaultQuarantine catches a write after free through a slice, until so many
	// more bytes have been freed.
	DefaultQuarantine = 16 << 20
	// DefaultStackDepth shows who called a function that wraps Malloc.
	DefaultStackDepth = 8
)

// New returns a tracker that fails the test, when it ends, if there is any
// finding or leak. A test that was skipped or has failed already has no leaks,
// since it never got to its frees. The tracker is closed then, which ends the
// life of any slice from [tracker.Tracker.Window].
func New(t testing.TB) *tracker.Tracker {
	t.Helper()
	return NewWith(t, tracker.Options{})
}

// NewWith is [New] with options. Where they are zero it uses the defaults of this
// package, but [tracker.NoGuard], which asks for the real allocator's addresses,
// gets no quarantine.
func NewWith(t testing.TB, options tracker.Options) *tracker.Tracker {
	t.Helper()
	options.StackDepth = cmp.Or(options.StackDepth, DefaultStackDepth)
	if options.Guard != tracker.NoGuard {
		options.Quarantine = cmp.Or(options.Quarantine, DefaultQuarantine)
	}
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
		finished := !t.Skipped() && !t.Failed()
		report := mem.ReportWith(tracker.ReportOptions{Unfinished: !finished})
		if report.Mistakes, report.Dropped = seen, 0; !report.Clean() {
			t.Errorf("the heap was misused:\n%v", report)
		} else if n := untracked(mem); n > 0 && finished && len(options.Ignore) == 0 {
			t.Errorf("chunks allocated behind the tracker's back, and never freed: %d; allocate through Addresses, not Heap or Allocator", n)
		}
		if err := mem.Close(); err != nil {
			t.Error(err)
		}
	})
	return mem
}

// untracked counts the live chunks that are neither blocks nor in quarantine.
func untracked(mem *tracker.Tracker) int {
	n := -int(mem.Stats().ActiveBlocks)
	for range mem.Quarantined() {
		n--
	}
	for c, fault := range heap.Walk(mem.Allocator()) {
		if fault == nil && (c.State == heap.Live || c.State == heap.Mapped) {
			n++
		}
	}
	return n
}
