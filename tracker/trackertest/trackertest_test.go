package trackertest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker/trackertest"
)

// spy is a test whose failure can be looked at.
type spy struct {
	testing.TB
	end     func()
	failure string
}

func (s *spy) Cleanup(end func())                { s.end = end }
func (s *spy) Errorf(format string, args ...any) { s.failure = fmt.Sprintf(format, args...) }

func TestOnlyAMisusedHeapFailsItsTest(t *testing.T) {
	for frees, want := range []string{"leak: 8 bytes in block #1", "", "double-free"} {
		test := &spy{TB: t}
		mem := trackertest.New(test)
		p, err := mem.Malloc(8)
		require.NoError(t, err)
		for range frees {
			_ = mem.Free(p)
		}
		if frees == 2 {
			mem.Reset()
		}
		require.NoError(t, mem.Close())
		test.end()
		assert.Contains(t, test.failure, want)
		assert.Equal(t, want == "", test.failure == "")
	}
}
