package textbook_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

func newHeap(t testing.TB, options textbook.Options) *textbook.Heap {
	options.Arena = 16 << 20 // a 32-bit host has room for only three of the default
	h, err := textbook.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.Close()) })
	return h
}

func malloc(t testing.TB, h *textbook.Heap, size uint64) heap.Addr {
	p, err := h.Malloc(size)
	require.NoError(t, err)
	return p
}

// picture returns the blocks as the book labels them: size/allocated.
func picture(t *testing.T, h *textbook.Heap) (text string) {
	for b, fault := range h.Blocks() {
		require.Nil(t, fault)
		text += fmt.Sprintf(" %d/%d", h.Layout().SizeIn(b.Head), b.Head&1)
	}
	return text[1:]
}

func Example() {
	h, _ := textbook.New(textbook.Options{List: textbook.Explicit})
	defer h.Close()
	a, _ := h.Malloc(20)
	_, _ = h.Malloc(1)
	_ = h.Free(a)
	for b, fault := range h.Blocks() {
		if fault != nil {
			log.Panic(fault)
		}
		fmt.Println(b.Chunk, b.Size, b.State)
	}
	// Output:
	// 0x10004 8 prologue
	// 0x1000c 32 free
	// 0x1002c 16 live
	// 0x1003c 4048 free
	// 0x1100c 4 epilogue
}

func TestPracticeProblem96(t *testing.T) {
	h := newHeap(t, textbook.Options{Tags: textbook.HeaderOnly})
	for size, header := range map[uint64]uint64{1: 0x9, 5: 0x11, 12: 0x11, 13: 0x19} {
		assert.Equal(t, header, h.Memory().Load(malloc(t, h, size)-4), size)
	}
}

func TestPracticeProblem97(t *testing.T) {
	smallest := func(align int, tags textbook.Tags) uint64 {
		return newHeap(t, textbook.Options{Align: align, Tags: tags}).Layout().MinSize
	}
	assert.Equal(t, []uint64{12, 8, 16, 8},
		[]uint64{smallest(4, textbook.Both), smallest(4, textbook.FreeFooter), smallest(8, textbook.Both), smallest(8, textbook.FreeFooter)})
}

func TestTheFourCasesOfCoalescing(t *testing.T) {
	h := newHeap(t, textbook.Options{Grow: 128})
	var p [7]heap.Addr
	for i := range p {
		p[i] = malloc(t, h, 8)
	}
	var which int
	h.Observe(func(e event.Event) {
		if c, ok := e.(textbook.Coalescing); ok {
			which = c.Case()
		}
	})
	for _, step := range []struct {
		block, which int
		after        string
	}{
		{1, 1, "8/1 16/1 16/0 16/1 16/1 16/1 16/1 16/1 16/0 0/1"},
		{0, 2, "8/1 32/0 16/1 16/1 16/1 16/1 16/1 16/0 0/1"},
		{2, 3, "8/1 48/0 16/1 16/1 16/1 16/1 16/0 0/1"},
		{4, 1, "8/1 48/0 16/1 16/0 16/1 16/1 16/0 0/1"},
		{3, 4, "8/1 80/0 16/1 16/1 16/0 0/1"},
	} {
		require.NoError(t, h.Free(p[step.block]))
		assert.Equal(t, []any{step.which, step.after}, []any{which, picture(t, h)})
	}
}

// The figures were recorded from the book's own allocator.
func TestTracesGetTheBooksAddresses(t *testing.T) {
	for _, c := range []struct {
		trace     string
		fit       textbook.Fit
		size, sum uint64
	}{
		{"git-log.script.gz", textbook.FirstFit, 1822544, 1256381360},
		{"git-log.script.gz", textbook.NextFit, 1892160, 3089150304},
		{"perl.rep.gz", textbook.FirstFit, 1265384, 12311629824},
		{"perl.rep.gz", textbook.NextFit, 1274704, 13439941872},
		{"sqlite3.rep.gz", textbook.FirstFit, 1940056, 1884174408},
		{"sqlite3.rep.gz", textbook.NextFit, 2131200, 4591279184},
	} {
		packed, err := os.Open("../../cmd/heapsim/internal/trace/testdata/" + c.trace)
		require.NoError(t, err)
		text, err := gzip.NewReader(packed)
		require.NoError(t, err)
		h, blocks, sum := newHeap(t, textbook.Options{Fit: c.fit}), map[int]heap.Addr{}, uint64(0)
		for lines := bufio.NewScanner(text); lines.Scan(); {
			var op string
			var id int
			var size uint64
			if _, _ = fmt.Sscan(lines.Text(), &op, &id, &size); op == "f" {
				require.NoError(t, h.Free(blocks[id]))
				delete(blocks, id)
			} else if op == "a" || op == "r" {
				blocks[id], err = h.Realloc(blocks[id], size)
				require.NoError(t, err)
				sum += uint64(blocks[id] - chunk.Reserved)
			}
		}
		assert.Equal(t, []uint64{c.size, c.sum}, []uint64{h.Footprint(), sum}, "%s, %s fit", c.trace, c.fit)
		assert.Empty(t, h.Check())
		require.NoError(t, packed.Close())
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, options := range map[string]textbook.Options{
		`fit must be first, next, best or worst, not "snug"`: {Fit: "snug"},
		"order means nothing to an implicit list":            {Order: textbook.LIFO},
		"from 8 to 64, not 4":                                {Bits: 64, Align: 4},
		"bits must be 32 or 64":                              {Bits: 16},
		"more than the arena has":                            {Grow: 2 << 30},
		"no room for the prologue":                           {Limit: 8},
	} {
		_, err := textbook.New(options)
		assert.ErrorContains(t, err, want)
	}
}

func TestARequestThatCannotBeServedChangesNothing(t *testing.T) {
	h := newHeap(t, textbook.Options{Limit: 5000})
	p := malloc(t, h, 100)
	before := picture(t, h)
	for size, want := range map[uint64]error{4096: heap.ErrOutOfMemory, 1<<32 - 1: heap.ErrOverflow} {
		_, err := h.Realloc(p, size)
		assert.ErrorIs(t, err, want)
		assert.Equal(t, before, picture(t, h))
	}
	require.NoError(t, h.Close())
	assert.ErrorIs(t, h.Free(p), heap.ErrClosed)
}
