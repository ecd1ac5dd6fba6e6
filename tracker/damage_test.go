package tracker_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

func TestTheGuardStartsAtTheExactSize(t *testing.T) {
	makers := map[string]func(*tracker.Tracker) tracker.Ptr{
		"empty":   func(m *tracker.Tracker) tracker.Ptr { return must(m.Malloc(0)) },
		"odd":     func(m *tracker.Tracker) tracker.Ptr { return must(m.Malloc(13)) },
		"aligned": func(m *tracker.Tracker) tracker.Ptr { return must(m.Memalign(256, 33)) },
		"page":    func(m *tracker.Tracker) tracker.Ptr { return must(m.Pvalloc(1)) },
		"mapped":  func(m *tracker.Tracker) tracker.Ptr { return must(m.Calloc(3, 100_001)) },
		"string":  func(m *tracker.Tracker) tracker.Ptr { return must(m.Strdup("abc")) },
		"element": func(m *tracker.Tracker) tracker.Ptr { return must(m.IndependentCalloc(3, 5))[1] },
		"grown":   func(m *tracker.Tracker) tracker.Ptr { return must(m.Realloc(must(m.Malloc(3)), 77)) },
		"shrunk":  func(m *tracker.Tracker) tracker.Ptr { return must(m.Realloc(must(m.Malloc(77)), 3)) },
	}
	noticers := map[string]func(*tracker.Tracker, tracker.Ptr){
		"free":    func(m *tracker.Tracker, p tracker.Ptr) { _ = m.Free(p) },
		"realloc": func(m *tracker.Tracker, p tracker.Ptr) { must(m.Realloc(p, 1000)) },
		"check":   func(m *tracker.Tracker, _ tracker.Ptr) { m.Check() },
		"end":     func(*tracker.Tracker, tracker.Ptr) {},
	}
	for kind, allocate := range makers {
		for when, notice := range noticers {
			t.Run(kind+"/"+when, func(t *testing.T) {
				mem := newTracker(t, tracker.Options{})
				p := allocate(mem)
				block, _ := mem.Lookup(p)
				poke(mem, p, strings.Repeat("x", int(block.Size)))
				require.Empty(t, mem.Check())
				poke(mem, p.Add(int64(block.Size)), "!")
				notice(mem, p)
				f := only(t, mem, tracker.Overrun)
				assert.Equal(t, []any{block.ID, int64(block.Size), "!"}, []any{f.Block.ID, f.Offset, string(f.Found)})
				assert.Equal(t, when == "end", f.At == nil)
			})
		}
	}
}

func TestALongOverrunIsOneFindingWhateverIsFreedFirst(t *testing.T) {
	for _, footers := range []bool{false, true} {
		for _, order := range [][]int{{0, 1, 2, 3}, {1, 0, 2, 3}, {2, 1, 0, 3}, {3, 2, 0, 1}, {}} {
			mem := newTracker(t, tracker.Options{Heap: heap.Options{Footers: footers}})
			blocks := []tracker.Ptr{must(mem.Malloc(20)), must(mem.Malloc(20)), must(mem.Malloc(20)), must(mem.Malloc(20))}
			poke(mem, blocks[0], strings.Repeat("A", int(blocks[2].Addr()-blocks[0].Addr())+2))
			for _, i := range order {
				_ = mem.Free(blocks[i])
			}
			must(mem.Malloc(20)) // the run can go on
			f := only(t, mem, tracker.Overrun)
			assert.Equal(t, uint64(1), f.Block.ID)
			assert.Contains(t, f.Message, "into the head of block #2")
		}
	}
}

func TestMallocBlamesTheBlockThatDamagedAFreeChunk(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	culprit, hole := must(mem.Malloc(20)), must(mem.Malloc(20))
	must(mem.Malloc(20))
	require.NoError(t, mem.Free(hole))
	poke(mem, culprit, strings.Repeat("A", 40))
	_, err := mem.Malloc(20)
	assert.ErrorIs(t, err, heap.ErrCorrupt)
	assert.ErrorContains(t, err, "after the overrun of block #1")
	only(t, mem, tracker.Overrun)
}

func TestADamagedHeadWithNoCulpritIsCorruption(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	before, p := must(mem.Malloc(20)), must(mem.Malloc(20))
	must(mem.Malloc(20))
	poke(mem, p.Add(-4), "\x43") // a size that the allocator itself would believe
	assert.ErrorIs(t, mem.Free(p), tracker.HeapCorruption)
	assert.NoError(t, mem.Free(before))
	assert.Equal(t, uint64(2), only(t, mem, tracker.HeapCorruption).Block.ID)
}

func TestAWreckedHeadDoesNotHideABrokenLink(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	blocks := must(mem.IndependentComalloc([]uint64{12, 24, 40, 8}))
	require.NoError(t, mem.Free(blocks[2]))
	require.Error(t, mem.Memset(blocks[0], 'x', 28))
	poke(mem, blocks[2], "AAAA")
	found := mem.Report().Mistakes
	require.Len(t, found, 2)
	assert.Equal(t, []any{tracker.HeapCorruption, uint64(3)}, []any{found[1].Kind, found[1].Block.ID})
}

func TestCheckedAccessIsCaughtAtItsLine(t *testing.T) {
	for _, c := range []struct {
		kind    tracker.Kind
		message string
		at      func(live, freed tracker.Ptr) tracker.Ptr
	}{
		{tracker.Overrun, "at offset 18 ends 2 bytes past", func(p, _ tracker.Ptr) tracker.Ptr { return p.Add(18) }},
		{tracker.Overrun, "ends 4 bytes past", func(p, _ tracker.Ptr) tracker.Ptr { return tracker.At(p.Addr() + 20) }},
		{tracker.Overrun, "it lands in block #3", func(p, _ tracker.Ptr) tracker.Ptr { return p.Add(64) }},
		{tracker.Underrun, "starts 1 byte before block #1", func(p, _ tracker.Ptr) tracker.Ptr { return p.Add(-1) }},
		{tracker.UseAfterFree, "at offset 4 of block #2", func(_, q tracker.Ptr) tracker.Ptr { return q.Add(4) }},
		{tracker.UseAfterFree, "at offset 0 of block #2", func(_, q tracker.Ptr) tracker.Ptr { return tracker.At(q.Addr()) }},
		{tracker.InvalidAccess, "outside any block", func(p, _ tracker.Ptr) tracker.Ptr { return tracker.At(p.Addr() + 1000) }},
		{tracker.InvalidAccess, "the pointer was NULL", func(_, _ tracker.Ptr) tracker.Ptr { return tracker.Ptr{} }},
		{tracker.InvalidAccess, "not mapped", func(p, _ tracker.Ptr) tracker.Ptr { return p.Add(1 << 20) }},
	} {
		for _, write := range []bool{false, true} {
			mem := newTracker(t, tracker.Options{})
			live, freed := must(mem.Malloc(20)), must(mem.Malloc(20))
			must(mem.Malloc(20))
			require.NoError(t, mem.Free(freed))
			var err error
			at := line() + 2
			if write {
				err = mem.Write(c.at(live, freed), []byte("data"))
			} else {
				_, err = mem.Read(c.at(live, freed), 4)
				at += 2
			}
			require.ErrorIs(t, err, c.kind)
			_ = mem.Free(live)
			f := only(t, mem, c.kind)
			assert.Contains(t, f.Message, c.message)
			assert.Equal(t, at, f.At.Top().Line)
		}
	}
}

func TestABadWriteIsCarriedOutAndALoopOfThemIsOneFinding(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	p := must(mem.Malloc(4))
	for i := range int64(7) {
		_ = mem.Write(p.Add(i), []byte{'a' + byte(i)})
	}
	assert.Equal(t, "abcdefg\xfd", string(must(mem.Bytes(p, 8))))
	assert.Equal(t, 2, only(t, mem, tracker.Overrun).Repeats)
}

func TestTwoOverrunsOfOneBlockAreTwoFindings(t *testing.T) {
	for _, checkedFirst := range []bool{true, false} {
		mem := newTracker(t, tracker.Options{})
		p := must(mem.Malloc(16))
		for _, checked := range []bool{checkedFirst, !checkedFirst} {
			if checked {
				require.Error(t, mem.Write(p.Add(20), []byte("x")))
			} else {
				poke(mem, p.Add(16), "y")
			}
		}
		assert.Len(t, mem.Report().Mistakes, 2)
	}
}

func TestAStoredPointerKeepsItsIdentity(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	node, next := must(mem.Malloc(8)), must(mem.Malloc(8))
	must(mem.Malloc(8))
	require.NoError(t, mem.WritePtr(node.Add(4), next))
	require.NoError(t, mem.Free(next))
	owner := must(mem.Malloc(8))
	require.Equal(t, next.Addr(), owner.Addr())
	node = must(mem.Realloc(node, 100))
	assert.Equal(t, next, must(mem.ReadPtr(node.Add(4))))

	require.NoError(t, mem.Memcpy(node.Add(8), node, 8))
	assert.Equal(t, next, must(mem.ReadPtr(node.Add(12))))

	// The same bytes, written plainly, are only an address.
	require.NoError(t, mem.Write(node.Add(4), must(mem.Read(node.Add(4), 4))))
	assert.Equal(t, tracker.At(owner.Addr()), must(mem.ReadPtr(node.Add(4))))
}

func TestQuarantineCatchesUncheckedWritesAfterFree(t *testing.T) {
	for _, evict := range []bool{false, true} {
		mem := newTracker(t, tracker.Options{Quarantine: 200})
		p := must(mem.Malloc(40))
		_, freed := mem.Free(p), line()
		require.NotEqual(t, p.Addr(), must(mem.Malloc(40)).Addr())
		poke(mem, p.Add(17), "oops")
		for i := 0; evict && i < 10; i++ {
			_ = mem.Free(must(mem.Malloc(40)))
			require.LessOrEqual(t, mem.Stats().QuarantinedBytes, uint64(200))
		}
		f := only(t, mem, tracker.UseAfterFree)
		assert.Equal(t, []any{int64(17), "oops", freed, evict}, []any{f.Offset, string(f.Found), f.FreedAt.Top().Line, f.At != nil})
	}
}

func TestAWreckedHeadDoesNotHideItsBlocksOverrun(t *testing.T) {
	for _, checked := range []bool{true, false} {
		mem := newTracker(t, tracker.Options{})
		a, b := must(mem.Malloc(16)), must(mem.Malloc(100))
		if checked {
			require.Error(t, mem.Memset(a, 0, 32))
		} else {
			poke(mem, a, strings.Repeat("x", 32))
		}
		poke(mem, b.Add(100), "x")
		found := mem.Report().Mistakes
		require.Len(t, found, 2)
		assert.Equal(t, []any{tracker.Overrun, uint64(1), tracker.Overrun, uint64(2)}, []any{found[0].Kind, found[0].Block.ID, found[1].Kind, found[1].Block.ID})
	}
}

func TestHarmlessWritesExplainNothingHoweverMany(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	blocks := must(mem.IndependentComalloc([]uint64{100, 8, 16, 8}))
	require.NoError(t, mem.Free(blocks[0]))
	for i := range int64(50) {
		require.Error(t, mem.Write(blocks[0].Add(40+i), []byte("x")))
	}
	require.NoError(t, mem.Free(blocks[2]))
	poke(mem, blocks[2], "zzzz")
	_, err := mem.Malloc(16)
	assert.NotContains(t, err.Error(), "after the")
	found := mem.Report().Mistakes
	require.Len(t, found, 2)
	assert.Equal(t, []any{tracker.HeapCorruption, uint64(3)}, []any{found[1].Kind, found[1].Block.ID})
}

func TestNeighboursInOneBinAreDamagedSeparately(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	blocks := must(mem.IndependentCalloc(7, 40))
	for _, i := range []int{1, 3, 5} {
		require.NoError(t, mem.Free(blocks[i]))
	}
	poke(mem, blocks[1], "x")
	poke(mem, blocks[3].Add(4), "\x00\x00\x00\x00")
	var blamed []uint64
	for _, f := range mem.Report().Mistakes {
		blamed = append(blamed, f.Block.ID)
	}
	assert.ElementsMatch(t, []uint64{2, 4}, blamed)
}

func TestOneWriteAcrossManyBlocksIsOneFinding(t *testing.T) {
	for _, guard := range []int{0, tracker.NoGuard} {
		mem := newTracker(t, tracker.Options{Guard: guard})
		blocks := must(mem.IndependentCalloc(50_000, 8))
		last := blocks[len(blocks)-1]
		poke(mem, blocks[0], strings.Repeat("x", int(last.Addr()-blocks[0].Addr())))
		require.Error(t, mem.Free(last))
		assert.Len(t, mem.Report().Mistakes, 1)
	}
}

func TestAWriteAfterFreeThatReachesTheNextHeadIsOneFinding(t *testing.T) {
	for _, text := range []string{strings.Repeat("x", 40), "a line of text, which is 40 bytes long.\n", strings.Repeat("x", 104)} {
		mem := newTracker(t, tracker.Options{})
		stale, _ := must(mem.Malloc(23)), must(mem.Malloc(53))
		require.NoError(t, mem.Free(stale))
		poke(mem, stale, text)
		mistakes := mem.Report().Mistakes
		require.Len(t, mistakes, 1, text)
		assert.Equal(t, stale.ID(), mistakes[0].Block.ID, text)
	}
}

func TestEachUnderrunNamesItsOwnBlock(t *testing.T) {
	for _, junk := range []string{"\x00\x00\x00\x00", "xxxx", "BBBB", "AAAA"} {
		mem := newTracker(t, tracker.Options{})
		blocks := must(mem.IndependentCalloc(4, 20))
		poke(mem, blocks[1].Add(-4), junk)
		poke(mem, blocks[3].Add(-4), junk)
		for _, p := range blocks {
			_ = mem.Free(p)
		}
		var blamed []uint64
		for _, f := range mem.Report().Mistakes {
			blamed = append(blamed, f.Block.ID)
		}
		assert.Equal(t, []uint64{2, 4}, blamed, "%q", junk)
	}
}

func TestAnOverrunThatEndsInAPayloadHidesNothingBeyond(t *testing.T) {
	for _, c := range []struct{ first, second string }{
		{"the quick brown fox jumps over the lazy dog", "!"},
		{strings.Repeat("x", 40), "x"},
		{strings.Repeat("x", 132), "y"},
	} {
		mem := newTracker(t, tracker.Options{})
		a, b := must(mem.Malloc(16)), must(mem.Calloc(100, 1))
		poke(mem, a, c.first)
		poke(mem, b.Add(100), c.second)
		assert.Len(t, mem.Report().Mistakes, 2, c.first)
	}
}
