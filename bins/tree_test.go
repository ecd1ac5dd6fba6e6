package bins_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// The chunks of tree bin 2, whose steps test bits 7, 6, 5 and so on.
var sizeOf = map[rune]uint64{
	'a': 0b10_1100_0000, // 704
	'b': 0b10_0000_1000, // 520
	'B': 0b10_0000_1000,
	'C': 0b10_0000_1000,
	'c': 0b10_1000_0000, // 640
	'd': 0b10_0110_0000, // 608
	'e': 0b10_0100_0000, // 576
	'f': 0b10_0001_0000, // 528
}

func spanOf(name rune) chunk.Span {
	return chunk.Span{Chunk: chunk.Reserved + 1024*chunk.Chunk(name), Size: sizeOf[name]}
}

func nameOf(c chunk.Chunk) rune { return rune(c-chunk.Reserved) / 1024 }

// shape writes each node as its path, its name and its ring mates.
func shape(t *testing.T, b *bins.Bins) (text string) {
	for entry, fault := range b.Entries(bins.FirstTree + 2) {
		require.Nil(t, fault)
		if !entry.Mate {
			text += fmt.Sprintf(" %s:", entry.Path)
		}
		text += string(nameOf(entry.Chunk))
	}
	return strings.TrimSpace(text)
}

func TestTheShapeOfATrie(t *testing.T) {
	for name, c := range map[string]struct{ insert, remove, want string }{
		"each takes the first empty slot on its path": {"abcdef", "", ":a L:b LL:f LR:d LRL:e R:c"},
		"a mate goes directly after its node":         {"abBC", "", ":a L:bCB"},
		"a mate just leaves its ring":                 {"abBCd", "C", ":a L:bB LR:d"},
		"a node's heir is the mate before it":         {"abBCd", "b", ":a L:BC LR:d"},
		"else it is the rightmost leaf":               {"abcdef", "a", ":c L:b LL:f LR:d LRL:e"},
		"which may lie to the left on the way":        {"abcdef", "b", ":a L:e LL:f LR:d R:c"},
		"a leaf leaves an empty slot":                 {"abcdef", "fc", ":a L:b LR:d LRL:e"},
		"the last one empties the bin":                {"ab", "ab", ""},
	} {
		mem := chunk.NewMemory(make([]byte, chunk.Reserved+128*1024), chunk.NewLayout(32, 8, false))
		b := bins.Core[chunk.Plain32]{Bins: new(bins.New(&mem, new(event.Stream)))}
		for _, inserted := range c.insert {
			require.NoError(t, b.Insert(spanOf(inserted)))
		}
		for _, removed := range c.remove {
			require.NoError(t, b.Remove(spanOf(removed)))
		}
		assert.Equal(t, c.want, shape(t, b.Bins), name)
		_, faults := b.Check()
		assert.Empty(t, faults, name)
	}
}
