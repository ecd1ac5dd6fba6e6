package tracker_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// greet is written for any heap, and forgets the room for its NUL.
func greet(h heap.Interface) heap.Addr {
	p := must(h.Malloc(5))
	copy(must(h.Bytes(p, 6)), "hello\x00")
	return p
}

func ExampleTracker_Addresses() {
	mem := must(tracker.New(tracker.Options{}))
	defer mem.Close()
	greet(mem.Addresses())
	for f := range mem.Report().Findings() {
		fmt.Println(f.Kind, "of a block from", f.Block.AllocatedAt.Top().Function)
	}
	// Output:
	// overrun of a block from tracker_test.greet
	// leak of a block from tracker_test.greet
}

func TestTheSameCodeRunsOnEveryHeap(t *testing.T) {
	book := must(textbook.New(textbook.Options{Arena: 1 << 20}))
	defer book.Close()
	mem := newTracker(t, tracker.Options{})
	for _, h := range []heap.Interface{newTracker(t, tracker.Options{}).Heap(), book, mem.Addresses()} {
		p := must(h.Realloc(greet(h), 0))
		require.NotZero(t, p)
		require.NoError(t, h.Free(p))
		require.Error(t, h.Free(p))
	}
	assert.Len(t, mem.Report().Mistakes, 2)
}

func TestAWindowIsChecked(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	p := must(mem.Malloc(8))
	assert.Len(t, must(mem.Window(p.Add(2), 6)), 6)
	window, err := mem.Window(p.Add(2), 7)
	assert.Nil(t, window)
	assert.ErrorIs(t, err, tracker.Overrun)
	require.NoError(t, mem.Free(p))
	_, err = mem.Window(p, 1)
	assert.ErrorIs(t, err, tracker.UseAfterFree)
}

func TestAPointerFromOutsideBelongsToNoBlock(t *testing.T) {
	mem := newTracker(t, tracker.Options{})
	p := must(mem.Malloc(8))
	assert.ErrorContains(t, mem.Free(tracker.Outside(p.Addr())), "free(0x10008) points outside any block")
	assert.NoError(t, mem.Free(p))
}

func TestEachAllocationHasItsPartner(t *testing.T) {
	types := []tracker.Type{tracker.Malloc, tracker.OperatorNew, tracker.OperatorNewArray}
	for _, made := range types {
		for _, released := range types {
			mem := newTracker(t, tracker.Options{})
			if err := mem.Delete(released, must(mem.New(made, 0, 8))); made == released {
				assert.NoError(t, err)
			} else {
				assert.ErrorIs(t, err, tracker.MismatchedFree)
			}
			assert.Empty(t, mem.Live())
		}
	}
}

func TestTheQuarantineGivesWay(t *testing.T) {
	mem := newTracker(t, tracker.Options{Quarantine: 1 << 20, Heap: heap.Options{Limit: 64 << 10}})
	for range 20 {
		require.NoError(t, mem.Free(must(mem.Malloc(20<<10))))
	}
	must(mem.Realloc(must(mem.Realloc(must(mem.Malloc(35<<10)), 36<<10)), 30<<10)) // with no room for a copy
	assert.Zero(t, mem.Stats().FailedCalls)
}

func TestAChildInheritsBlocksAndNotFindings(t *testing.T) {
	options := tracker.Options{Quarantine: 1000, Heap: heap.Options{Memory: make([]byte, 1<<20)}}
	parent := newTracker(t, options)
	kept, freed := must(parent.Malloc(8)), must(parent.Malloc(8))
	require.NoError(t, parent.Free(freed))
	require.Error(t, parent.Free(freed))
	options.Allocator = must(parent.Heap().Clone(slices.Clone(options.Heap.Memory)))
	child := newTracker(t, options)
	child.Inherit(parent)
	require.NoError(t, child.Free(kept))
	assert.True(t, child.Report().Clean())
	assert.ErrorIs(t, child.Free(tracker.At(freed.Addr())), tracker.DoubleFree)
	assert.Len(t, parent.Live(), 1)
}
