package tracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
)

type allocator interface {
	Malloc(uint64) (tracker.Ptr, error)
}

type embedding struct {
	_ int
	*tracker.Tracker
}

func TestSitesSkipTheCompilersWrappers(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	calls := []func(uint64) (tracker.Ptr, error){mem.Malloc, allocator(&embedding{Tracker: mem}).Malloc}
	var want, got []int
	for range 2 { // the second round meets the cache
		for _, malloc := range calls {
			_, first := must(malloc(1)), line()
			_, second := must(malloc(1)), line()
			want = append(want, first, second)
		}
	}
	for _, block := range mem.Live() {
		got = append(got, block.AllocatedAt.Top().Line)
	}
	assert.Equal(t, want, got)

	p := must(mem.Malloc(1))
	func() {
		defer mem.Free(p) //nolint:errcheck // the direct defer is what is tested
	}()
	require.Error(t, mem.Free(p))
	assert.Equal(t, "tracker_test.TestSitesSkipTheCompilersWrappers.func1", mem.Findings()[0].FreedAt.Top().Function)
}

func TestACallDeferredInAPanicHasASite(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	assert.Panics(t, func() {
		defer mem.Free(tracker.At(8)) //nolint:errcheck // the direct defer is what is tested
		panic("unwind")
	})
	assert.Equal(t, line()-2, mem.Findings()[0].At.Top().Line)
}

func TestDeeperStacks(t *testing.T) {
	mem := newTracker(t, tracker.Options{StackDepth: 2})
	leakInHelper(mem)
	leakInHelper(mem)
	second := line() - 1
	groups := mem.Report().Groups
	require.Len(t, groups, 2)
	site := groups[1].First.AllocatedAt
	require.Len(t, site, 2)
	assert.Equal(t, []any{"tracker_test.leakInHelper", second}, []any{site[0].Function, site[1].Line})
}

func TestOtherLanguagesSupplyTheirSites(t *testing.T) {
	var here tracker.SiteID
	mem := newTracker(t, tracker.Options{File: "a.rep", Locate: func() tracker.SiteID { return here }})
	frame := tracker.Frame{File: "list.c", Line: 7, Function: "push"}
	require.Equal(t, mem.Site(frame), mem.Site(frame))
	for _, here = range []tracker.SiteID{mem.Site(frame), tracker.Line(9), 0} {
		must(mem.Malloc(1))
	}
	var got []string
	for _, block := range mem.Live() {
		got = append(got, block.AllocatedAt.Top().String())
	}
	assert.Equal(t, []string{"list.c:7 in push", "a.rep:9", "an unknown place"}, got)
}
