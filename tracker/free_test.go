package tracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

func TestDoubleFreeNamesAllThreeLines(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	before := must(mem.Malloc(24))
	p, allocated := must(mem.Malloc(24)), line()
	require.NoError(t, mem.Free(before)) // so that p's chunk merges away
	first, freed := mem.Free(p), line()
	second, again := mem.Free(p), line()

	require.NoError(t, first)
	require.ErrorIs(t, second, tracker.DoubleFree)
	f := only(t, mem, tracker.DoubleFree)
	assert.Equal(t, []int{allocated, freed, again}, []int{f.Block.AllocatedAt.Top().Line, f.FreedAt.Top().Line, f.At.Top().Line})
	assert.Equal(t, "tracker_test.TestDoubleFreeNamesAllThreeLines", f.At.Top().Function)
	assert.Equal(t, uint64(2), f.Block.ID)
}

func TestAStaleFreeSparesTheNewOwner(t *testing.T) {
	for name, history := range map[string]int{"remembered": 100, "forgotten": 2} {
		t.Run(name, func(t *testing.T) {
			mem := newTracker(t, tracker.Options{History: history})
			stale := must(mem.Malloc(24))
			require.NoError(t, mem.Free(stale))
			for range 5 {
				require.NoError(t, mem.Free(must(mem.Malloc(24))))
			}
			owner := must(mem.Malloc(24))
			require.Equal(t, stale.Addr(), owner.Addr())

			assert.ErrorContains(t, mem.Free(stale), "now belongs to block #7")
			assert.NoError(t, mem.Free(owner))
			assert.Equal(t, name == "forgotten", only(t, mem, tracker.DoubleFree).FreedAt == nil)
		})
	}
}

func TestFreeAfterReallocMovedIsDouble(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	old := must(mem.Malloc(24))
	must(mem.Malloc(8))
	moved, at := must(mem.Realloc(old, 500)), line()
	assert.ErrorContains(t, mem.Free(old), "realloc had already moved")
	assert.NoError(t, mem.Free(moved))
	assert.Equal(t, at, only(t, mem, tracker.DoubleFree).FreedAt.Top().Line)
}

func TestBareAddressesMeanWhateverIsThere(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	addr := must(mem.Malloc(24)).Addr()
	require.NoError(t, mem.Free(tracker.At(addr)))
	require.ErrorIs(t, mem.Free(tracker.At(addr)), tracker.DoubleFree)
	require.Equal(t, addr, must(mem.Malloc(24)).Addr())
	assert.NoError(t, mem.Free(tracker.At(addr)))
}

func TestAnotherTrackersPointerIsRefused(t *testing.T) {
	mine, other := newTracker(t, tracker.Options{}), newTracker(t, tracker.Options{})
	p, foreign := must(mine.Malloc(8)), must(other.Malloc(8))
	assert.ErrorIs(t, mine.Free(foreign), tracker.InvalidFree)
	assert.ErrorIs(t, mine.Write(foreign, []byte("x")), tracker.InvalidAccess)
	assert.NoError(t, mine.Free(p))
}

func TestInvalidPointersAreDescribed(t *testing.T) {
	for message, bad := range map[string]func(p tracker.Ptr) tracker.Ptr{
		"16 bytes inside block #1 (64 bytes, allocated at free_test.go:": func(p tracker.Ptr) tracker.Ptr { return p.Add(16) },
		"63 bytes inside block #1":                                       func(p tracker.Ptr) tracker.Ptr { return tracker.At(p.Addr() + 63) },
		"4 bytes before block #1":                                        func(p tracker.Ptr) tracker.Ptr { return p.Add(-4) },
		"16 bytes after block #1":                                        func(p tracker.Ptr) tracker.Ptr { return p.Add(80) }, // the start of block #2
		"just past the end of block #1":                                  func(p tracker.Ptr) tracker.Ptr { return p.Add(64) },
		"0x1234) points outside any":                                     func(tracker.Ptr) tracker.Ptr { return tracker.At(0x1234) },
		"ff) points outside any block":                                   func(tracker.Ptr) tracker.Ptr { return tracker.At(1<<64 - 1) },
	} {
		mem := newTracker(t, tracker.Options{})
		p := must(mem.Malloc(64))
		must(mem.Malloc(64))
		err := mem.Free(bad(p))
		assert.ErrorIs(t, err, tracker.InvalidFree)
		assert.ErrorContains(t, err, message)
		_, err = mem.Realloc(bad(p), 8)
		assert.ErrorIs(t, err, tracker.InvalidRealloc)
		assert.ErrorContains(t, err, message)
		assert.Len(t, mem.Live(), 2)
	}
}

func TestReallocKeepsTheRecord(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	p, first := must(mem.Calloc(2, 5)), line()
	must(mem.Malloc(8))
	require.NoError(t, mem.Write(p, []byte("0123456789")))
	p, latest := must(mem.Realloc(p, 400<<10)), line()
	want, _ := mem.Lookup(p)
	assert.Equal(t, []any{uint64(1), tracker.Calloc, uint64(400 << 10), first, latest},
		[]any{want.ID, want.Type, want.Size, want.AllocatedAt.Top().Line, want.ResizedAt.Top().Line})

	_, err := mem.Realloc(p, 1<<31)
	require.ErrorIs(t, err, heap.ErrOutOfMemory)
	got, _ := mem.Lookup(p)
	assert.Equal(t, want, got)
	assert.Equal(t, "0123456789", string(must(mem.Read(p, 10))))

	assert.True(t, must(mem.Realloc(p, 0)).IsNull())
	assert.Len(t, mem.Live(), 1)
	assert.Empty(t, mem.Report().Mistakes)
}

func TestHugeSizesNeverWrap(t *testing.T) {
	for _, bits := range []int{32, 64} {
		for _, guard := range []int{tracker.NoGuard, 8, 5000} {
			mem := newTracker(t, tracker.Options{Heap: heap.Options{Bits: bits}, Guard: guard})
			p := must(mem.Malloc(8))
			fails := func(_ any, err error) { require.ErrorIs(t, err, heap.ErrOutOfMemory) }
			for below := uint64(0); below < 10_000; below += 1 + below/50 {
				size := mem.Heap().Layout().MaxWord - below
				fails(mem.Malloc(size))
				fails(mem.Calloc(1, size))
				fails(mem.Realloc(p, size))
				fails(mem.Memalign(64, size))
				fails(mem.Memalign(size, 1))
				fails(mem.Valloc(size))
				fails(mem.Pvalloc(size))
				fails(mem.IndependentCalloc(1, size))
				fails(mem.IndependentComalloc([]uint64{8, size}))
			}
			require.NoError(t, mem.Free(p))
			assert.True(t, mem.Report().Clean())
		}
	}
}

func TestCallocOverflowIsAFinding(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	_, err := mem.Calloc(1<<16, 1<<16)
	assert.ErrorIs(t, err, tracker.SizeOverflow)
	assert.ErrorIs(t, err, heap.ErrOutOfMemory)
	only(t, mem, tracker.SizeOverflow)
	assert.Equal(t, uint64(1), mem.Stats().FailedCalls)
}
