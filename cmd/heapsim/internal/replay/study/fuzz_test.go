package study

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// FuzzRecording takes a recording of several processes all the way to its reports.
// Any failure must be an error that blames the trace.
func FuzzRecording(f *testing.F) {
	const start = `heapsim trace 2
process 1 10 0 "a" ""
process 2 11 1 "a" ""
process 3 12 2 "a" ""
frame 1 "a" 0x10 "main" "a.c" 3
stack 1 1
in 1
`
	f.Add("calls P1X1408P2T1030144\nfork 2\nin 2\ncalls 4428284\nfork 3\nexec \"b\"\nin 3\ncalls 3@84\ncrash 3 \"fault\" 1\n", uint8(0))
	f.Add("malloc 300000 0x20 1 new\nfork 2\nrealloc 0x20 900000 0x40 0\nin 2\nfree 0x28 1\ncalloc 3 4 ? 1\nmemalign 64 8 0x40 0\nend\n", uint8(11))
	f.Fuzz(func(t *testing.T, text string, pid uint8) {
		reader, err := trace.NewReader("t", strings.NewReader(start+text), trace.Options{PID: int(pid), AllProcesses: true})
		require.NoError(t, err)
		defer reader.Close()
		studies, err := Make(t.Context(), reader.Keep(), Options{Chosen: []machine.Choice{{Name: "arena", Value: "4MiB"}}})
		if err != nil {
			require.ErrorAs(t, err, new(*trace.Error))
		}
		for _, s := range studies {
			s.WriteText(io.Discard, report.Text{All: true}, true)
			require.NoError(t, s.WriteJSON(io.Discard))
		}
	})
}
