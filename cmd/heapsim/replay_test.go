package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cli"
	"github.com/heapsim/heapsim/tracker"
)

// TestSampleTraces holds replay to the figures that mtrace, valgrind and the
// real dlmalloc give for the sample traces.
func TestSampleTraces(t *testing.T) {
	expected, err := os.ReadFile(filepath.Join(traces, "expected.tsv"))
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(expected)), "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		file := strings.Fields(row)[0]
		narrow := replayStats(t, file)
		wide := replayStats(t, file, "--dlmalloc", "2.8.6", "--bits", "64")
		got := fmt.Sprintln(file, narrow.ActiveBlocks, narrow.ActiveBytes, narrow.PeakBytes, narrow.PeakFootprint, wide.PeakFootprint)
		assert.Equal(t, strings.Fields(row), strings.Fields(got))
	}
}

func replayStats(t *testing.T, file string, flags ...string) tracker.Stats {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cli.Main(append([]string{"replay", "--json", filepath.Join(traces, file)}, flags...), nil, &stdout, &stderr)
	require.Empty(t, stderr.String())
	var result struct {
		Stats     tracker.Stats
		Peak, End struct{ Bytes map[string]uint64 }
	}
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &result))
	sum := func(parts map[string]uint64) (total uint64) {
		for _, part := range parts {
			total += part
		}
		return total
	}
	assert.Equal(t, result.Stats.PeakFootprint, sum(result.Peak.Bytes), file)
	assert.Equal(t, result.Stats.Footprint, sum(result.End.Bytes), file)
	return result.Stats
}
