package compare

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

func rowsOf(t *testing.T, subject Subject) (*Table, map[string]*Row) {
	t.Helper()
	table, err := Run(t.Context(), "t", subject, func(string) {})
	require.NoError(t, err)
	rows := map[string]*Row{}
	for _, row := range table.Rows {
		rows[row.name()] = row
	}
	require.Len(t, rows, 8)
	return table, rows
}

func traceOf(t *testing.T, text string, chosen ...machine.Choice) Subject {
	t.Helper()
	reader, err := trace.NewReader("t", strings.NewReader(text), trace.Options{})
	require.NoError(t, err)
	tape := reader.Keep()
	require.NoError(t, tape.Fill(t.Context()))
	return Trace("t", tape, chosen)
}

// holes leaves free chunks for 600, 300 and 900 bytes, and on line 10 asks for 300.
const holes = "a 0 600\na 1 8\na 2 300\na 3 8\na 4 900\na 5 8\nf 0\nf 2\nf 4\na 6 300\n"

func TestEachPolicyPicksItsHole(t *testing.T) {
	_, rows := rowsOf(t, traceOf(t, holes))
	for name, want := range map[string]struct {
		most    uint64
		differs bool
	}{
		"dlmalloc 2.8.6, 32 bits": {1, false},
		"dlmalloc 2.8.6, 64 bits": {1, false}, // every address differs, but the order does not
		"first fit, 32 bits":      {1, true},
		"best fit, 32 bits":       {2, false},
		"worst fit, 32 bits":      {3, true},
	} {
		row := rows[name]
		assert.EqualValues(t, 7, row.Requests, name)
		assert.Equal(t, 6+want.most, row.Examined, name) // each of the first six looks at top
		assert.Equal(t, want.most, row.MostExamined, name)
		if want.differs {
			assert.Equal(t, &Place{10, "malloc(300)"}, row.Differs, name)
		} else {
			assert.Nil(t, row.Differs, name)
		}
	}
}

func TestOrderDiffersAcrossWordSizes(t *testing.T) {
	// The hole has 16 bytes at 32 bits, which is too few for 20; at 64 it has 32.
	_, rows := rowsOf(t, traceOf(t, "a 0 1\na 1 1\nf 0\na 2 20\n"))
	row := rows["dlmalloc 2.8.3, 64 bits"]
	assert.True(t, row.ByOrder)
	assert.Equal(t, &Place{4, "malloc(20)"}, row.Differs)
}

func TestARowRunsOutOfMemory(t *testing.T) {
	table, rows := rowsOf(t, traceOf(t, strings.Repeat("a 0 1\n", 200), machine.Choice{Name: "arena", Value: "68KiB"}))
	assert.Nil(t, rows["dlmalloc 2.8.3, 32 bits"].OutOfMemory)
	assert.Equal(t, &Place{126, "malloc(1)"}, rows["dlmalloc 2.8.6, 64 bits"].OutOfMemory) // (4096 - 80) / 32 fit
	require.NoError(t, table.Unserved)

	table, _ = rowsOf(t, traceOf(t, "a 0 100000000000000000\n"))
	assert.ErrorContains(t, table.Unserved, "--arena")
}

func TestAScriptsHeapOnlyPicksTheBaseline(t *testing.T) {
	source := "heap(bits=64, dlmalloc='2.8.6', fit='best', raw=True)\nfor i in range(200):\n    malloc(1)\nexpect(False)\n"
	table, rows := rowsOf(t, Script("t", source, script.DefaultLimits, nil))
	assert.Equal(t, "best fit, 64 bits", table.Rows[0].name())
	assert.EqualValues(t, 8192, table.Rows[0].PeakFootprint)
	assert.EqualValues(t, 4096, rows["dlmalloc 2.8.3, 32 bits"].PeakFootprint)
	for name, row := range rows {
		assert.EqualValues(t, 200, row.PeakBytes, name)
		assert.Empty(t, row.Stopped, name)
	}
}
