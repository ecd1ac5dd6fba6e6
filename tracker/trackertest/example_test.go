package trackertest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
	"github.com/heapsim/heapsim/tracker/trackertest"
)

func TestGreeting(t *testing.T) {
	mem := trackertest.New(t)

	p, err := mem.Strdup("hello")
	require.NoError(t, err)
	text, err := mem.Window(p, 5) // a checked slice of the block
	require.NoError(t, err)
	require.Equal(t, "hello", string(text))
	require.NoError(t, mem.Free(p))
}

func TestOnATextbookHeap(t *testing.T) {
	h, err := textbook.New(textbook.Options{List: textbook.Explicit, Fit: textbook.BestFit})
	require.NoError(t, err)
	mem := trackertest.NewWith(t, tracker.Options{Allocator: h})

	p, err := mem.Malloc(20)
	require.NoError(t, err)
	require.Equal(t, "0x10010", p.String())
	require.NoError(t, mem.Free(p))
}
