package trackertest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
	"github.com/heapsim/heapsim/tracker/trackertest"
)

// spy is a test whose failure can be looked at.
type spy struct {
	testing.TB
	end     func()
	failure string
	skipped bool
}

func (s *spy) Skipped() bool                     { return s.skipped }
func (s *spy) Failed() bool                      { return false }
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

func newNode(mem *tracker.Tracker) tracker.Ptr {
	p, _ := mem.Malloc(8)
	return p
}

func TestWhatIsCaughtByDefault(t *testing.T) {
	for want, use := range map[string]func(*spy, *tracker.Tracker){
		"written after it was freed": func(_ *spy, mem *tracker.Tracker) {
			p := newNode(mem)
			window, _ := mem.Window(p, 8)
			_ = mem.Free(p)
			window[3] = 1
		},
		"called from":               func(_ *spy, mem *tracker.Tracker) { newNode(mem) },
		"behind the tracker's back": func(_ *spy, mem *tracker.Tracker) { _, _ = mem.Heap().Malloc(8) },
		"": func(test *spy, mem *tracker.Tracker) {
			newNode(mem)
			test.skipped = true
		},
	} {
		test := &spy{TB: t}
		use(test, trackertest.New(test))
		test.end()
		assert.Contains(t, test.failure, want)
		assert.Equal(t, want == "", test.failure == "")
	}
}
