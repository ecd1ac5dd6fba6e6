package textbook_test

import (
	"bytes"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

// model is the rules with no tags and no links: a slice of blocks.
type model struct {
	textbook.Options
	layout *chunk.Layout
	blocks []*modelBlock // in address order
	end    uint64
	clock  int
	rover  uint64
}

type modelBlock struct {
	start, size uint64
	freedAt     int // 0 while it is allocated
}

func newModel(h *textbook.Heap) *model {
	m := &model{Options: h.Options(), layout: h.Layout()}
	m.end = chunk.Reserved + chunk.RoundUp(4*m.layout.Word, m.layout.Align) - m.layout.Word
	m.grow(m.layout.MinSize)
	return m
}

func (m *model) grow(need uint64) *modelBlock {
	b := &modelBlock{start: m.end, size: chunk.RoundUp(max(need, m.Grow), max(m.layout.Align, 8))}
	m.blocks, m.end = append(m.blocks, b), m.end+b.size
	return m.free(b.start)
}

func (m *model) free(start uint64) *modelBlock {
	i := slices.IndexFunc(m.blocks, func(b *modelBlock) bool { return b.start == start })
	if !m.NoCoalescing && m.Tags != textbook.HeaderOnly && i > 0 && m.blocks[i-1].freedAt != 0 {
		m.blocks[i].freedAt, i = 1, i-1
	}
	b := m.blocks[i]
	for !m.NoCoalescing && i+1 < len(m.blocks) && m.blocks[i+1].freedAt != 0 {
		b.size += m.blocks[i+1].size
		m.blocks = slices.Delete(m.blocks, i+1, i+2)
	}
	if b.start < m.rover && m.rover < b.start+b.size {
		m.rover = b.start
	}
	m.clock++
	b.freedAt = m.clock
	return b
}

func (m *model) malloc(size uint64) heap.Addr {
	need := m.layout.SizeFor(size)
	fits := slices.DeleteFunc(slices.Clone(m.blocks), func(b *modelBlock) bool { return b.freedAt == 0 || b.size < need })
	by := func(key func(*modelBlock) int) {
		slices.SortStableFunc(fits, func(a, b *modelBlock) int { return key(a) - key(b) })
	}
	if m.Order == textbook.LIFO {
		by(func(b *modelBlock) int { return -b.freedAt })
	}
	switch m.Fit {
	case textbook.NextFit:
		by(func(b *modelBlock) int { return int((b.start - m.rover) >> 63) })
	case textbook.BestFit:
		by(func(b *modelBlock) int { return int(b.size) })
	case textbook.WorstFit:
		by(func(b *modelBlock) int { return -int(b.size) })
	}
	if m.List == textbook.Segregated {
		by(func(b *modelBlock) int { return bits.Len64(b.size) })
	}
	if len(fits) == 0 {
		fits = append(fits, m.grow(need))
	} else {
		m.rover = fits[0].start
	}
	b := fits[0]
	if b.freedAt = 0; b.size-need >= m.layout.MinSize {
		m.clock++
		m.blocks = slices.Insert(m.blocks, slices.Index(m.blocks, b)+1, &modelBlock{b.start + need, b.size - need, m.clock})
		b.size = need
	}
	return heap.Addr(b.start + m.layout.Word)
}

func randomOptions(random *rand.Rand) textbook.Options {
	o := textbook.Options{
		List:         []textbook.List{textbook.Implicit, textbook.Explicit, textbook.Segregated}[random.IntN(3)],
		Fit:          []textbook.Fit{textbook.FirstFit, textbook.NextFit, textbook.BestFit, textbook.WorstFit}[random.IntN(4)],
		Tags:         []textbook.Tags{textbook.Both, textbook.FreeFooter, textbook.HeaderOnly}[random.IntN(3)],
		NoCoalescing: random.IntN(5) == 0,
		Grow:         []uint64{0, 1, 100, 512}[random.IntN(4)],
		Bits:         32 << random.IntN(2),
	}
	if o.Align = o.Bits / 8 << random.IntN(4); o.List != textbook.Implicit {
		o.Order = []textbook.Order{textbook.LIFO, textbook.ByAddress}[random.IntN(2)]
	}
	return o
}

func randomSize(random *rand.Rand) uint64 {
	return random.Uint64N([]uint64{20, 100, 900}[random.IntN(3)])
}

func TestPlacementsFollowTheRules(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		options := randomOptions(random)
		if options.Fit == textbook.NextFit && (options.Order == textbook.LIFO || options.List == textbook.Segregated) {
			continue // the model's rover is an address
		}
		options.Memory = bytes.Repeat([]byte{0xA7}, 256<<10)
		h := newHeap(t, options)
		m := newModel(h)
		var live []heap.Addr
		for call := range 200 {
			if i := random.IntN(2*len(live) + 3); i < len(live) {
				require.NoError(t, h.Free(live[i]))
				m.free(uint64(live[i]) - m.layout.Word)
				live = slices.Delete(live, i, i+1)
			} else {
				size := randomSize(random)
				live = append(live, malloc(t, h, size))
				require.Equal(t, m.malloc(size), live[len(live)-1], "seed %d, call %d: %v", seed, call, h.Options())
			}
		}
	}
}

func TestNextFitGoesOnFromTheSuccessorInALIFOList(t *testing.T) {
	h := newHeap(t, textbook.Options{List: textbook.Explicit, Fit: textbook.NextFit, Grow: 1})
	var holes []heap.Addr
	for _, size := range []uint64{24, 56, 24} {
		holes = append(holes, malloc(t, h, size))
		malloc(t, h, 8)
	}
	for _, p := range holes {
		require.NoError(t, h.Free(p))
	}
	// The list is 2, 1, 0. First fit would give the second request hole 2.
	require.Equal(t, []heap.Addr{holes[1], holes[0], holes[2]}, []heap.Addr{malloc(t, h, 56), malloc(t, h, 24), malloc(t, h, 24)})
}

// Every call keeps the heap sound and the payloads whole, and its facts are enough
// to keep a map of the blocks.
func TestRandomCallsKeepTheHeapSound(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 2))
		options := randomOptions(random)
		options.Memory = bytes.Repeat([]byte{0xA7}, 256<<10)
		h, contents, known := newHeap(t, options), map[heap.Addr][]byte{}, map[chunk.Chunk]event.Marked{}
		for b, fault := range h.Blocks() {
			require.Nil(t, fault)
			known[b.Chunk] = event.Marked{Span: b.Span, State: b.State}
		}
		h.Observe(func(e event.Event) {
			if marked, ok := e.(event.Marked); ok {
				known[marked.Chunk] = marked
			}
		})
		var live []heap.Addr
		for call := range 150 {
			where, size := fmt.Sprintf("seed %d, call %d: %v", seed, call, h.Options()), randomSize(random)
			var p, old heap.Addr
			var prefix []byte
			var err error
			if i := random.IntN(2*len(live) + 3); i < len(live) {
				old, live = live[i], slices.Delete(slices.Clone(live), i, i+1)
				memory, _ := h.Bytes(old, uint64(len(contents[old])))
				require.Equal(t, contents[old], memory, where)
			}
			switch action := random.IntN(3); {
			case old != 0 && action > 0:
				err = h.Free(old)
			case action == 0:
				prefix = contents[old][:min(size, uint64(len(contents[old])))]
				p, err = h.Realloc(old, size)
			case action == 1:
				prefix = make([]byte, size)
				p, err = h.Calloc(size, 1)
			default:
				alignment := uint64(1) << random.IntN(9)
				p, err = h.Memalign(alignment, size)
				require.Zero(t, uint64(p)%alignment, where)
			}
			require.NoError(t, err, where)
			if p != 0 {
				usable, err := h.UsableSize(p)
				require.NoError(t, err, where)
				memory, _ := h.Bytes(p, usable)
				require.True(t, usable >= size && bytes.HasPrefix(memory, prefix), where)
				contents[p], live = bytes.Repeat([]byte{byte(call)}, len(memory)), append(live, p)
				copy(memory, contents[p])
			}
			require.Empty(t, h.Check(), where)
			for b, fault := range h.Blocks() {
				if fault != nil || known[b.Chunk] != (event.Marked{Span: b.Span, State: b.State}) {
					require.Fail(t, "no event told of a block", "%s: %v", where, b)
				}
			}
		}
	}
}
