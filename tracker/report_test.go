package tracker_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
)

func TestLeaksAreListedByIDAndGroupedBySize(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	early := must(mem.Malloc(1))
	must(mem.Malloc(50))
	require.NoError(t, mem.Free(early)) // so that a later block takes an earlier record
	for range 3 {
		must(mem.Malloc(20))
	}
	report := mem.Report()
	var ids []uint64
	for _, leak := range report.Leaks {
		ids = append(ids, leak.ID)
	}
	assert.Equal(t, []uint64{2, 3, 4, 5}, ids)
	require.Len(t, report.Groups, 2)
	assert.Equal(t, []uint64{60, 3, 50, 1}, []uint64{report.Groups[0].Bytes, report.Groups[0].Blocks, report.Groups[1].Bytes, report.Groups[1].Blocks})
	assert.Contains(t, report.String(), "\n      must(mem.Malloc(20))\n")
}

func TestReach(t *testing.T) {
	const lost, indirect, reachable = tracker.Lost, tracker.Indirect, tracker.Reachable
	for name, c := range map[string]struct {
		links [][2]int // from, to
		roots []int
		want  []tracker.Reach
	}{
		"a chain from a root":     {[][2]int{{0, 1}}, []int{0}, []tracker.Reach{reachable, reachable, lost}},
		"a list, newest first":    {[][2]int{{2, 1}, {1, 0}}, nil, []tracker.Reach{indirect, indirect, lost}},
		"a cycle":                 {[][2]int{{0, 1}, {1, 2}, {2, 0}}, nil, []tracker.Reach{lost, indirect, indirect}},
		"a cycle that is held":    {[][2]int{{0, 1}, {1, 0}, {2, 1}}, nil, []tracker.Reach{indirect, indirect, lost}},
		"lost, into what is held": {[][2]int{{1, 0}, {2, 2}}, []int{0}, []tracker.Reach{reachable, lost, lost}},
	} {
		mem := newTracker(t, tracker.Options{})
		blocks := must(mem.IndependentCalloc(3, 16))
		for _, link := range c.links {
			require.NoError(t, mem.WritePtr(blocks[link[0]].Add(8), tracker.At(blocks[link[1]].Addr()+4)))
		}
		var roots []tracker.Ptr
		for _, i := range c.roots {
			roots = append(roots, blocks[i])
		}
		var got []tracker.Reach
		for _, leak := range mem.ReportWith(tracker.ReportOptions{Roots: slices.Values(roots)}).Leaks {
			got = append(got, leak.Reach)
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAStaleRootHoldsNothing(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	stale := must(mem.Malloc(8))
	require.NoError(t, mem.Free(stale))
	require.Equal(t, stale.Addr(), must(mem.Malloc(8)).Addr())
	assert.Equal(t, tracker.Lost, mem.ReportWith(tracker.ReportOptions{Roots: slices.Values([]tracker.Ptr{stale})}).Leaks[0].Reach)
}

func TestManyLeaksFitOneScreen(t *testing.T) {
	var calls int
	mem := newTracker(t, tracker.Options{File: "a.c", Locate: func() tracker.SiteID { calls++; return tracker.Line(1 + calls%500) }})
	for range 20_000 {
		must(mem.Malloc(8))
	}
	report := mem.Report()
	assert.LessOrEqual(t, strings.Count(report.String(), "\n"), 24)
	assert.Contains(t, report.String(), "from 484 more sites")

	var all strings.Builder
	report.WriteFindings(&all, tracker.TextOptions{All: true})
	assert.Contains(t, all.String(), "block #20000 ")
}

func TestNamesAndSourcesCannotSteerATerminal(t *testing.T) {
	const evil = "\x1b[2J\u202e\r"
	mem := newTracker(t, tracker.Options{
		File: evil, Locate: func() tracker.SiteID { return tracker.Line(1) }, Name: func(tracker.Ptr) string { return evil },
	})
	require.Error(t, mem.Free(must(mem.Malloc(8)).Add(1)))
	var text strings.Builder
	mem.Report().WriteFindings(&text, tracker.TextOptions{Source: func(string, int) string { return evil + "x" }})
	assert.False(t, strings.ContainsAny(text.String(), "\x1b\u202e\r"))
	assert.Contains(t, text.String(), `\x1b[2J\u202e\r`)
}
