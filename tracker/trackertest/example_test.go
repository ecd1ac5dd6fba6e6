package trackertest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker/trackertest"
)

func TestGreeting(t *testing.T) {
	mem := trackertest.New(t)

	p, err := mem.Strdup("hello")
	require.NoError(t, err)
	text, err := mem.Read(p, 5)
	require.NoError(t, err)
	require.Equal(t, "hello", string(text))
	require.NoError(t, mem.Free(p))
}
