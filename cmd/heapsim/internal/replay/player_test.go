package replay_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

func read(t *testing.T, text string, pid int) *trace.Calls {
	t.Helper()
	reader, err := trace.NewReader("t", strings.NewReader(text), trace.Options{PID: pid})
	require.NoError(t, err)
	return reader.Keep()
}

// settings takes choices such as "bits=64".
func settings(t *testing.T, choices ...string) machine.Settings {
	t.Helper()
	var chosen []machine.Choice
	for _, choice := range choices {
		name, value, _ := strings.Cut(choice, "=")
		chosen = append(chosen, machine.Choice{Name: name, Value: value})
	}
	s, err := replay.Settings(chosen)
	require.NoError(t, err)
	return s
}

func play(t *testing.T, source *trace.Cursor, s machine.Settings) (*replay.Player, error) {
	t.Helper()
	m, err := machine.New("t", s)
	require.NoError(t, err)
	t.Cleanup(func() { m.Close() })
	player := replay.NewPlayer("t", source, m)
	return player, player.Run(t.Context(), nil)
}

func recording(calls string) string {
	return "heapsim trace 1\nprocess 1 10 0 \"a\" \"\"\nprocess 2 11 1 \"a\" \"\"\nin 1\n" + strings.ReplaceAll(calls, "; ", "\n") + "\nend\n"
}

func TestMistakesReachTheTracker(t *testing.T) {
	for name, c := range map[string]struct {
		calls, finding string
		pid            int
		live           uint64
	}{
		"a double free": {
			calls:   "malloc 8 0x500 0; free 0x500 0; malloc 8 0x600 0; free 0x500 0",
			finding: "double-free: free(0x10008) of block #1", live: 8,
		},
		"a block that only the real realloc moved": {
			calls:   "malloc 8 0x500 0; realloc 0x500 90 0x600 0; free 0x500 0",
			finding: "which realloc had already moved", live: 90,
		},
		"a block that only the simulated realloc moved": {
			calls: "malloc 8 0x500 0; malloc 8 0x900 0; realloc 0x500 90 0x500 0; free 0x500 0", live: 8,
		},
		"an interior pointer": {calls: "malloc 32 0x500 0; free 0x508 0", finding: "points 8 bytes inside block #1", live: 32},
		"a wild address at which a simulated block starts": {
			calls:   "malloc 8 0x500 0; free 0x10008 0",
			finding: "invalid-free: free(0x10008) points outside any block", live: 8,
		},
		"a wild address that would start one if cut to 32 bits": {
			calls:   "malloc 8 0x500 0; realloc 0x100010008 9 0x0 0",
			finding: "invalid-realloc: realloc(0x100010008) points outside any block", live: 8,
		},
		"a call that failed":       {calls: "malloc 8 0x500 0; malloc 99 0x0 0; realloc 0x500 99 0x0 0", live: 8},
		"a mistake before an exec": {calls: `malloc 8 0x500 0; free 0x501 0; exec "b"; malloc 3 0x500 0`, finding: "invalid-free", live: 3},
		"a parent's mistake":       {calls: "malloc 8 0x500 0; free 0x501 0; fork 2; in 2; malloc 3 0x600 0", pid: 11, live: 11},
	} {
		t.Run(name, func(t *testing.T) {
			player, err := play(t, read(t, recording(c.calls), c.pid).All(), settings(t))
			require.NoError(t, err)
			report := player.Report(tracker.ReportOptions{})
			if c.finding == "" {
				assert.Empty(t, report.Mistakes)
			} else if assert.Len(t, report.Mistakes, 1) {
				assert.Contains(t, report.Mistakes[0].String(), c.finding)
			}
			assert.Equal(t, c.live, report.Stats.ActiveBytes)
			assert.Equal(t, c.live, player.LiveBytes)
		})
	}
}

func TestReallocToZeroFreesOnARawHeapToo(t *testing.T) {
	player, err := play(t, read(t, "a 0 100\nr 0 0\n", 0).All(), settings(t, "raw=true"))
	require.NoError(t, err)
	info, err := player.Machine.Dlmalloc.Mallinfo()
	require.NoError(t, err)
	assert.Zero(t, info.Uordblks)
}

func TestRefusalNamesTheFlags(t *testing.T) {
	for text, want := range map[string]string{
		"a 0 1500000000":                          "t:1: malloc(1500000000): no room for 1,500,000,000 bytes in an arena of 1.0 GiB; try --arena 2GiB",
		"a 0 1\nr 0 4294967297":                   "try --bits 64 --arena 8GiB",
		"a 0 100000000000000000":                  "even --bits 64 with the largest --arena, 1TiB, is too small",
		recording("calloc 65536 65537 0x500 0"):   "t:5: calloc(65536, 65537): no room for 4,295,032,832 bytes",
		recording("memalign 8589934592 1 0x80 0"): "try --bits 64 --arena 16GiB",
	} {
		player, err := play(t, read(t, text, 0).All(), settings(t))
		var refusal *replay.Refusal
		require.ErrorAs(t, err, &refusal)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, player.Machine.Tracker.Findings(), "the program did nothing wrong")
	}
}

func TestASummaryHasTheSameLeakGroups(t *testing.T) {
	const log = "@ a:[0x1] + 0x10 0x8\n@ a:[0x2] + 0x20 0x9\n@ a:[0x1] + 0x30 0x1\n@ a:[0x3] < 0x10\n@ a:[0x3] > 0x40 0x8\n+ 0x50 0x20\n"
	player, err := play(t, read(t, log, 0).All(), settings(t))
	require.NoError(t, err)
	groups := player.Report(tracker.ReportOptions{}).Groups
	require.Len(t, groups, 3)
	assert.Equal(t, groups, player.Report(tracker.ReportOptions{LargestGroups: 3}).Groups)
}

func TestFailedCallsAreCountedAndAnOverflowIsAFinding(t *testing.T) {
	text := recording("malloc 99 0x0 0; memalign 64 99 0x0 0; calloc 9223372036854775807 4 0x0 0; malloc 1 ? 0")
	player, err := play(t, read(t, text, 0).All(), settings(t))
	require.NoError(t, err)
	report := player.Report(tracker.ReportOptions{})
	assert.Equal(t, tracker.Stats{MallocCalls: 1, CallocCalls: 1, AlignedCalls: 1, FailedCalls: 3}, report.Stats)
	require.Len(t, report.Mistakes, 1)
	assert.Equal(t, tracker.SizeOverflow, report.Mistakes[0].Kind)
}

func TestAValgrindLogShowsMismatchedPartners(t *testing.T) {
	player, err := play(t, read(t, "--7-- _Znam(8) = 0x10\n--7-- _ZdlPv(0x10)\n--7-- _Znwm(8) = 0x20\n--7-- _ZdlPvm(0x20)\n", 0).All(), settings(t))
	require.NoError(t, err)
	report := player.Report(tracker.ReportOptions{})
	require.Len(t, report.Mistakes, 1)
	assert.Equal(t, tracker.MismatchedFree, report.Mistakes[0].Kind)
	assert.Empty(t, report.Groups)
}

func TestAnInterruptEndsTheRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m, err := machine.New("t", settings(t))
	require.NoError(t, err)
	defer m.Close()
	m.Watch(func(step *machine.Step) {
		if step.Line == 2 {
			cancel()
		}
	})
	require.ErrorIs(t, replay.NewPlayer("t", read(t, "a 0 1\na 1 1\na 2 1\n", 0).All(), m).Run(ctx, nil), context.Canceled)
	assert.EqualValues(t, 2, m.Stats().MallocCalls)
}
