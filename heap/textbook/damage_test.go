package textbook_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

func TestDamageIsNamed(t *testing.T) {
	// The blocks are a (0x1000c), a free one (0x1002c), c (0x1004c) and the free rest.
	const a, c heap.Addr = 0x10010, 0x10050
	for want, damage := range map[string]struct {
		addr  heap.Addr
		value uint64
		free  heap.Addr // which runs into it
	}{
		"block 0x1000c: header is 0x1009, expected a size from 16 to 4096": {0x1000c, 0x1009, a},
		"block 0x1000c: footer is 0x41414141, expected 0x21":               {0x10028, 0x41414141, a},
		"block 0x1002c: next is 0x41414141, expected a free block":         {0x10030, 0x41414141, a},
		"block 0x1002c: footer is 0x18, expected 0x20":                     {0x10048, 0x18, c},
		"block 0x10004: header is 0x0, expected 0x9, the prologue's":       {0x10004, 0, 0},
		"block 0x1100c: header is 0x0, expected the epilogue":              {0x1100c, 0, 0},
	} {
		h := newHeap(t, textbook.Options{List: textbook.Explicit})
		malloc(t, h, 24)
		hole := malloc(t, h, 24)
		malloc(t, h, 24)
		require.NoError(t, h.Free(hole))
		h.Memory().Store(damage.addr, damage.value)
		faults := h.Check()
		require.NotEmpty(t, faults, want)
		assert.ErrorContains(t, faults[0], want)
		assert.Equal(t, damage.addr, faults[0].Addr)
		if damage.free != 0 {
			assert.ErrorIs(t, h.Free(damage.free), heap.ErrCorrupt, want)
		}
	}
}

func TestBadFreesAreRefused(t *testing.T) {
	h := newHeap(t, textbook.Options{})
	p, q := malloc(t, h, 24), malloc(t, h, 24)
	require.NoError(t, h.Free(p))
	require.NoError(t, h.Free(q))
	assert.ErrorContains(t, h.Free(q), "bit 0 set, as in an allocated block")
	for _, wild := range []heap.Addr{p + 1, 8, 1 << 40} {
		assert.ErrorIs(t, h.Free(wild), heap.ErrBadPointer)
	}
	assert.Empty(t, h.Check())
}

// FuzzDamage mixes calls with writes to the heap's words. Each four bytes of input
// are one step. No step may panic or hang, and every block must lie in the heap.
func FuzzDamage(f *testing.F) {
	for seed := range uint64(300) {
		program := make([]byte, 800)
		_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(program)
		f.Add(seed, program)
	}
	arena := make([]byte, 128<<10)
	f.Fuzz(func(t *testing.T, seed uint64, program []byte) {
		clear(arena)
		options := randomOptions(rand.New(rand.NewPCG(seed, 3)))
		options.Memory = arena
		h, pointers := newHeap(t, options), []heap.Addr{0}
		word := heap.Addr(h.Layout().Word)
		for step := range slices.Chunk(program[:len(program)&^3], 4) {
			recent := func(choice byte) heap.Addr { return pointers[len(pointers)-1-int(choice%16)%len(pointers)] }
			p, size, made := recent(step[1]), uint64(step[2])<<(step[3]%3), heap.Addr(0)
			switch near := max(p, chunk.Reserved) + word*heap.Addr(step[2]%6) - 2*word; step[0] % 16 {
			case 0, 1, 2, 3, 4:
				made, _ = h.Calloc(1, size)
			case 5:
				made, _ = h.Memalign(1<<(step[1]%9), size)
			case 6, 7:
				made, _ = h.Realloc(p, size)
			case 8:
				h.Memory().Store(min(near, heap.Addr(len(arena))-word), uint64(recent(step[3])-word))
			case 9:
				h.Memory().Store(min(near, heap.Addr(len(arena))-word), uint64(step[3]))
			case 10:
				h.Check()
				_, _ = h.CheckNext(chunk.Span{Chunk: h.Layout().ChunkOf(p), Size: size})
			default:
				_ = h.Free(p)
			}
			if made != 0 {
				_, err := h.Bytes(made, size)
				require.NoError(t, err)
				pointers = append(pointers, made)
			}
		}
	})
}
