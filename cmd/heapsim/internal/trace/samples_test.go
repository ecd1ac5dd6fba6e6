package trace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
)

// A tally is the simplest consumer: it counts, and checks the rules of slots.
type tally struct {
	blocks, bytes, peak uint64
	mistakes            int
}

func count(t testing.TB, r *Reader) (total tally, err error) {
	live, highest := map[int]uint64{}, 0
	for {
		c, err := r.Next()
		if errors.Is(err, io.EOF) {
			total.blocks = uint64(len(live))
			return total, nil
		} else if err != nil {
			return total, err
		}
		size, isLive := live[c.Block]
		require.Equal(t, c.Pointer == Live || c.Pointer == Interior, isLive, "line %d", c.Line)
		r.Stack(c.Stack)
		switch {
		case c.Op == Exec:
			clear(live)
			total = tally{}
		case c.Pointer.Bad():
			total.mistakes++
		case !c.Failed && c.Op != Write:
			delete(live, c.Block)
			total.bytes -= size
		}
		if c.Result != 0 {
			_, taken := live[c.Result]
			require.False(t, taken, "line %d reuses a live slot", c.Line)
			require.LessOrEqual(t, c.Result, highest+1)
			highest = max(highest, c.Result)
			live[c.Result] = c.Bytes()
			total.bytes += c.Bytes()
			total.peak = max(total.peak, total.bytes)
		}
	}
}

func sample(t testing.TB, name string) string {
	in, err := files.Open(filepath.Join("testdata", name), nil)
	require.NoError(t, err)
	defer in.Close()
	text, err := io.ReadAll(in)
	require.NoError(t, err)
	return string(text)
}

func countText(t testing.TB, text string, options Options) (tally, *Reader) {
	r, err := NewReader("t", strings.NewReader(text), options)
	require.NoError(t, err)
	total, err := count(t, r)
	require.NoError(t, err)
	return total, r
}

func TestSamplesGiveTheExpectedFigures(t *testing.T) {
	table, err := os.ReadFile("testdata/expected.tsv")
	require.NoError(t, err)
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		var name string
		var want tally
		_, err := fmt.Sscan(row, &name, &want.blocks, &want.bytes, &want.peak)
		require.NoError(t, err)
		t.Run(name, func(t *testing.T) {
			text := sample(t, name)
			assert.True(t, Looks([]byte(text)))
			got, r := countText(t, text, Options{})
			assert.Equal(t, want, got)
			assert.Empty(t, r.Notes())

			untidy := "\r\n" + strings.ReplaceAll(strings.TrimSpace(text), "\n", " \t\r\n\r\n  ")
			got, _ = countText(t, untidy, Options{})
			assert.Equal(t, want, got, "with CRLF, blank lines and stray spaces")
		})
	}
}

func TestEachProcessOfAForkCanBeFollowed(t *testing.T) {
	text := sample(t, "fork.valgrind")
	for pid, left := range map[int]uint64{0: 9, 11164: 9, 11165: 6} {
		got, r := countText(t, text, Options{PID: pid})
		assert.Equal(t, tally{blocks: 1, bytes: left, peak: 46}, got)
		assert.Empty(t, r.Notes())
		require.Len(t, r.Processes(), 2)
		assert.Equal(t, Process{PID: 11165, Parent: 11164, Command: "./fork", Calls: 77}, r.Processes()[1])
	}
}
