package chunk_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heapsim/heapsim/chunk"
)

func TestSizeFor(t *testing.T) {
	for _, c := range []struct {
		layout chunk.Layout
		sizes  map[uint64]uint64
	}{
		{chunk.NewLayout(32, 8, false), map[uint64]uint64{0: 16, 12: 16, 13: 24, 20: 24, 244: 248, 245: 256}},
		{chunk.NewLayout(32, 8, true), map[uint64]uint64{8: 16, 9: 24}},
		{chunk.NewLayout(64, 16, false), map[uint64]uint64{0: 32, 24: 32, 25: 48}},
		{chunk.NewLayout(32, 64, false), map[uint64]uint64{0: 64, 60: 64, 61: 128}},
	} {
		for request, want := range c.sizes {
			assert.Equal(t, want, c.layout.SizeFor(request), "%d bytes in %+v", request, c.layout)
		}
	}
}

func TestPadRefusesToWrap(t *testing.T) {
	for bits, maxWord := range map[int]uint64{32: math.MaxUint32, 64: math.MaxUint64} {
		layout := chunk.NewLayout(bits, 8, false)
		size, ok := layout.Pad(maxWord-4095-40, 40, 4096)
		assert.True(t, ok)
		assert.Equal(t, maxWord-4095, size)
		_, ok = layout.Pad(maxWord-4095-40, 41, 4096)
		assert.False(t, ok)
		_, ok = layout.Pad(1, math.MaxUint64, 8)
		assert.False(t, ok)
	}
}

func TestTagsAreLittleEndianWords(t *testing.T) {
	arena := make([]byte, chunk.Reserved+4096)
	m := chunk.NewMemory(arena, chunk.NewLayout(32, 8, true))
	m.MarkLive(chunk.Span{Chunk: chunk.Reserved, Size: 0x120}, chunk.CINUSE|chunk.PINUSE)
	assert.Equal(t, []byte{0x23, 0x01, 0, 0}, arena[chunk.Reserved+4:][:4])
	assert.Equal(t, []byte{0x08, 0xF0, 0x07, 0xF0}, arena[chunk.Reserved+0x120:][:4])
	assert.EqualError(t, m.Fault(chunk.Reserved, chunk.Head, "%d", 7), "chunk 0x10000: head is 0x123, expected 7")
}

func TestAnAddressPrintsAsANumberOrAsText(t *testing.T) {
	a := chunk.Addr(0x10008)
	assert.Equal(t, "0x10008 10008 65544 0x10008 [0x10008  ] 0x10008", fmt.Sprintf("%#x %x %d %v [%-9s] %#x", a, a, a, a, a, chunk.Chunk(a)))
}
