package tracker_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

func TestFillPatterns(t *testing.T) {
	mem := newTracker(t, tracker.Options{FillNew: tracker.NewByte, FillFreed: tracker.FreedByte, Guard: 2, GuardByte: 0xEE})
	p := must(mem.Malloc(2))
	assert.Equal(t, "\xcd\xcd\xee\xee", string(must(mem.Bytes(p, 4))))
	require.NoError(t, mem.Write(p, []byte("ab")))
	p = must(mem.Realloc(p, 4))
	assert.Equal(t, "ab\xcd\xcd\xee\xee", string(must(mem.Bytes(p, 6))))
	require.NoError(t, mem.Free(p))
	assert.Equal(t, "\xdd\xdd\xdd\xdd", string(must(mem.Bytes(p, 4))))
	assert.Equal(t, "\x00\x00\x00", string(must(mem.Read(must(mem.Calloc(3, 1)), 3))))
}

func TestFailAtAndStopAt(t *testing.T) {
	mem := newTracker(t, tracker.Options{FailAt: 2, StopAt: 3})
	p := must(mem.Malloc(8))
	_, err := mem.Realloc(p, 16)
	require.ErrorIs(t, err, heap.ErrOutOfMemory)
	must(mem.Malloc(8))
	must(mem.Realloc(p, 16)) // makes no block
	_, err = mem.Malloc(8)
	require.ErrorIs(t, err, tracker.ErrStopped)
	assert.Equal(t, uint64(1), mem.Stats().FailedCalls)
	assert.Len(t, mem.Live(), 2)
}

func leakInHelper(mem *tracker.Tracker) { must(mem.Malloc(100)) }

func TestIgnoreRules(t *testing.T) {
	for _, c := range []struct {
		rule tracker.Rule
		left []string
	}{
		{tracker.Rule{Kind: tracker.Leak}, []string{"double-free #3"}},
		{tracker.Rule{Kind: tracker.DoubleFree}, []string{"leak #1", "leak #2"}},
		{tracker.Rule{Site: "leakIn*"}, []string{"double-free #3", "leak #2"}},
		{tracker.Rule{Site: "tracker/options_test.go"}, nil},
		{tracker.Rule{Site: "options_test.go:1"}, []string{"double-free #3", "leak #1", "leak #2"}},
		{tracker.Rule{MinSize: 8, MaxSize: 10}, []string{"leak #1"}},
		{tracker.Rule{Kind: tracker.Leak, MaxSize: 10}, []string{"double-free #3", "leak #1"}},
	} {
		mem := newTracker(t, tracker.Options{Ignore: []tracker.Rule{c.rule}})
		leakInHelper(mem)
		must(mem.Malloc(10))
		p := must(mem.Malloc(8))
		_, _ = mem.Free(p), mem.Free(p)
		var left []string
		for f := range mem.Report().Findings() {
			left = append(left, string(f.Kind)+" "+f.Block.Label())
		}
		assert.Equal(t, c.left, left, "%+v", c.rule)
	}
	_, err := tracker.New(tracker.Options{Ignore: []tracker.Rule{{Kind: "leek"}}})
	assert.ErrorContains(t, err, `no kind of finding "leek"`)
}

func TestTheLoggerGetsEveryCall(t *testing.T) {
	var log bytes.Buffer
	mem := newTracker(t, tracker.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	p := must(mem.Realloc(must(mem.Malloc(8)), 9))
	_, _ = mem.Free(p), mem.Free(p)
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	require.Len(t, lines, 5)
	for i, want := range []string{"INFO msg=malloc id=1 address=0x10008 size=8 at=", "msg=realloc", "msg=free", "WARN msg=double-free", "error="} {
		assert.Contains(t, lines[i], want)
	}
}

func TestStatsMarksAndResets(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	old := must(mem.Malloc(100))
	mark := mem.Mark()
	fresh := must(mem.Calloc(5, 10))
	require.NoError(t, mem.Free(must(mem.Valloc(7))))
	require.NoError(t, mem.Free(tracker.Ptr{}))
	must(mem.Realloc(old, 10))
	assert.Equal(t, tracker.Stats{
		MallocCalls: 1, CallocCalls: 1, ReallocCalls: 1, FreeCalls: 2, AlignedCalls: 1,
		ActiveBlocks: 2, PeakBlocks: 3, ActiveBytes: 60, PeakBytes: 157, GuardBytes: 16, PeakGuardBytes: 24,
		Footprint: 8192, PeakFootprint: 8192,
	}, mem.Stats())
	since := mem.LiveSince(mark)
	require.Len(t, since, 1)
	assert.Equal(t, fresh.ID(), since[0].ID)

	mem.ResetStats()
	assert.Equal(t, []uint64{0, 60, 60}, []uint64{mem.Stats().FreeCalls, mem.Stats().ActiveBytes, mem.Stats().PeakBytes})

	mem.Reset()
	assert.Zero(t, mem.Stats())
	again := must(mem.Malloc(100))
	require.Equal(t, []any{old.ID(), old.Addr()}, []any{again.ID(), again.Addr()})
	assert.ErrorIs(t, mem.Free(old), tracker.DoubleFree)
	assert.NoError(t, mem.Free(again))
}

func TestFindingsPastTheLimitAreCounted(t *testing.T) {
	mem := newTracker(t, tracker.Options{MaxFindings: 3})
	for addr := range heap.Addr(10) {
		require.Error(t, mem.Free(tracker.At(addr+1)))
	}
	report := mem.Report()
	assert.Len(t, report.Mistakes, 3)
	assert.Equal(t, "10 mistakes", report.Verdict())
}

func TestConcurrentUse(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	var workers sync.WaitGroup
	for worker := range byte(8) {
		workers.Go(func() {
			for i := range uint64(300) {
				p := must(mem.Malloc(i + 1))
				assert.NoError(t, mem.Memset(p, worker, i+1))
				p = must(mem.Realloc(p, 2*i+1))
				assert.Equal(t, bytes.Repeat([]byte{worker}, int(i+1)), must(mem.Read(p, i+1)))
				assert.NoError(t, mem.Free(p))
				if i%100 == 0 {
					assert.ErrorIs(t, mem.Free(p), tracker.DoubleFree)
					assert.NotEmpty(t, mem.Report().String())
				}
			}
		})
	}
	workers.Wait()
	report := mem.Report()
	assert.Len(t, report.Mistakes, 8*3)
	assert.Empty(t, report.Leaks)
}

func TestCallsAllocateNothing(t *testing.T) {
	mem := newTracker(t, tracker.Options{History: 4})
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		p, _ := mem.Malloc(24)
		_ = mem.Write(p, []byte("data"))
		p, _ = mem.Realloc(p, 999)
		_ = mem.Free(p)
	}))
}

func TestAClosedTrackerKeepsOnlyItsReport(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	p := must(mem.Malloc(8))
	poke(mem, p, "too long!")
	require.NoError(t, mem.Close())
	_, err := mem.Malloc(8)
	assert.ErrorIs(t, err, heap.ErrClosed)
	assert.ErrorIs(t, mem.Write(p, []byte("x")), heap.ErrClosed)
	assert.ErrorIs(t, mem.Free(p), heap.ErrClosed)
	assert.Equal(t, "1 mistake; 1 leaked block (8 bytes)", mem.Report().Verdict())
	assert.EqualValues(t, heap.PageSize, mem.Report().Stats.PeakFootprint)
}

func TestClosingTheAllocatorClosesItsTracker(t *testing.T) {
	for _, h := range []heap.Allocator{must(heap.New(heap.Options{})), must(textbook.New(textbook.Options{}))} {
		mem := newTracker(t, tracker.Options{Allocator: h})
		p := must(mem.Malloc(8))
		require.NoError(t, h.Close())
		h.Observe(nil) // as a deferred call would
		assert.ErrorIs(t, mem.Free(p), heap.ErrClosed)
		assert.ErrorIs(t, mem.Write(p.Add(8), []byte("x")), heap.ErrClosed)
		_, err := mem.Realloc(p, 9)
		assert.ErrorIs(t, err, heap.ErrClosed)
		assert.Equal(t, "1 leaked block (8 bytes)", mem.Report().Verdict())
	}
}

func TestAPointerPrintsAsItsAddress(t *testing.T) {
	p := must(newTracker(t, tracker.Options{}).Malloc(8))
	assert.Equal(t, "0x10008 0x10008 10008 65544", fmt.Sprintf("%v %#x %x %d", p, p, p, p))
}
