package lab

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
)

func TestScore(t *testing.T) {
	// The poor allocator has 8 bytes of header, and does not merge blocks 1 and 2.
	a := open(t, poor(t, "modern", "NONE"), Options{})
	result := test(t, a, parse(t, "a 0 96\na 1 200\na 2 200\na 3 93\nf 1\nf 2\na 4 380\na 5 504\n"))
	s := result.Score
	require.NotNil(t, s)
	assert.EqualValues(t, 104+208+208+104+392+512, s.Heap)
	assert.InDelta(t, float64(96+93+380+504)/float64(s.Heap), s.Utilization, 1e-9)
	assert.Equal(t, HeapUse{Line: 8, Blocks: 4, Payload: 1073, Overhead: 4*8 + 3 + 4, Holes: 416, HoleCount: 1}, s.HeapUse)
	require.Len(t, s.Needless, 1)
	assert.Equal(t, Growth{Line: 7, Size: 380, Grew: 392, Gap: 424, GapAddr: "0x10000068", call: result.Trace.Calls[6]}, s.Needless[0])
	require.Len(t, s.Peers, len(peers))
	assert.Equal(t, Row{"implicit", 16 + 4096, 1073.0 / 4112, s.Peers[0].CallsPerSecond, ""}, s.Peers[0])
}

// runOn makes up the run of an allocator whose blocks are known.
func runOn(t *testing.T, calls []Call, choices ...machine.Choice) *run {
	chosen, err := machine.Resolve(choices)
	require.NoError(t, err)
	m, err := machine.New("", chosen)
	require.NoError(t, err)
	defer m.Close()
	r := &run{job: job{calls: calls, settings: settings{Base: 0x10000, Align: 8}}, placed: []placement{{0, m.Heap.Footprint()}}}
	pointers := make([]heap.Addr, len(calls)+1)
	for _, c := range calls {
		require.NoError(t, callPeer(m.Heap, c, &pointers[c.Block]))
		r.placed, r.HeapSize = append(r.placed, placement{uint64(pointers[c.Block]), m.Heap.Footprint()}), m.Heap.Footprint()
	}
	return r
}

func TestOnlyMissingCoalescingIsBlamed(t *testing.T) {
	for _, calls := range append([]*Trace{haystack()}, BuiltInTraces()...) {
		for _, allocator := range peers[:3] {
			r := runOn(t, calls.Calls, machine.Choice{Name: "allocator", Value: allocator})
			b, needless := surveyOf(r).explain()
			assert.Empty(t, needless, "%s on %s", allocator, calls.Name)
			assert.Equal(t, r.HeapSize, b.Payload+b.Overhead+b.Holes+b.End)
			assert.InDelta(t, 14, float64(b.Overhead)/float64(b.Blocks), 6.5, "two tags, and some padding")
		}
	}
	r := runOn(t, BuiltInTraces()[1].Calls, machine.Choice{Name: "allocator", Value: "explicit"}, machine.Choice{Name: "coalesce", Value: "false"})
	_, needless := surveyOf(r).explain()
	assert.NotEmpty(t, needless)
}

func TestTailThatReallocKeepsIsNoHole(t *testing.T) {
	a := open(t, bumpWith("void *q =", "if (size <= old) return p; void *q ="), Options{})
	s := test(t, a, parse(t, "a 0 1600\na 1 16\na 2 16\nr 0 16\na 3 800\na 4 1600\n")).Score
	assert.Empty(t, s.Needless)
	assert.Equal(t, HeapUse{Line: 6, Blocks: 5, Payload: 2448, Overhead: 5*16 + 1584}, s.HeapUse)
}

func TestHeapOfHolesIsNotAllOverhead(t *testing.T) {
	// Most blocks never have a live neighbour, since the one between is freed first.
	a := open(t, bumpWith(), Options{})
	s := test(t, a, parse(t, "a 0 16\na 1 16\na 2 16\n"+strings.Repeat("a 3 16\na 4 800\nf 4\n", 10))).Score
	assert.Less(t, s.HeapUse.Overhead, 17*s.HeapUse.Blocks)
	assert.EqualValues(t, 9, s.HeapUse.HoleCount)
}

func TestRoundingIsOverhead(t *testing.T) {
	a := open(t, bumpWith("((size + 15) & ~15) + 16", "4096"), Options{})
	s := test(t, a, parse(t, strings.Repeat("a 0 80\na 1 40\n", 10))).Score
	assert.Zero(t, s.HeapUse.Holes)
	assert.Greater(t, s.HeapUse.Overhead, uint64(19*4000))
}

func TestReadLeavesOutTheProgramsMistakes(t *testing.T) {
	calls := parse(t, "= Start\n+ 0x10 0x8\n- 0x10\n- 0x10\n+ (nil) 0x9\n+ 0x20 0x4\n< 0x20\n> 0x30 0x40\n")
	assert.Equal(t, []string{"a 0 8", "f 0", "a 1 4", "r 1 64"}, callLines(calls.Calls))
	assert.Contains(t, calls.Notes[len(calls.Notes)-1], "1 bad call")
}

func TestBuiltInTracesFitTheSmallestHeap(t *testing.T) {
	for _, calls := range BuiltInTraces() {
		var total uint64
		for _, c := range calls.Calls {
			total += c.Size + 32
		}
		assert.Less(t, total, uint64(16<<20), calls.Name)
		assert.Equal(t, calls.Calls, repair(calls.Calls), calls.Name)
	}
}
