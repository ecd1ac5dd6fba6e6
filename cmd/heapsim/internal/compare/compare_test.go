package compare

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
)

// rowsOf takes flags as "name=value".
func rowsOf(t *testing.T, subject Subject, budget uint64, flags ...string) (*Table, map[string]*Row) {
	t.Helper()
	options := Options{All: true, Budget: budget, Starting: func(string) {}}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		options.Chosen = append(options.Chosen, machine.Choice{Name: name, Value: value})
	}
	table, err := Run(t.Context(), "t", subject, options)
	require.NoError(t, err)
	rows := map[string]*Row{}
	for _, row := range table.Rows {
		rows[row.Name()] = row
	}
	require.Len(t, rows, len(table.Rows), "no two rows have one name")
	return table, rows
}

func traceOf(t *testing.T, text string) Subject {
	t.Helper()
	reader, err := trace.NewReader("t", strings.NewReader(text), trace.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { reader.Close() })
	calls := reader.Keep()
	require.NoError(t, calls.Fill(t.Context()))
	return Trace(calls)
}

func scriptOf(source string) Subject { return Script("t", source, script.DefaultLimits) }

// holes leaves free blocks for 600, 300 and 900 bytes, and on line 10 asks for 300.
const holes = "a 0 600\na 1 8\na 2 300\na 3 8\na 4 900\na 5 8\nf 0\nf 2\nf 4\na 6 300\n"

func TestEachPolicyPicksItsHole(t *testing.T) {
	_, rows := rowsOf(t, traceOf(t, holes), DefaultBudget)
	for name, want := range map[string]struct {
		examined, most uint64
		reuses         string
	}{
		"dlmalloc 2.8.6, 32 bits": {6 + 1, 1, "call 3"}, // each of the first six looks at top
		"dlmalloc 2.8.6, 64 bits": {6 + 1, 1, "call 3"},
		"implicit, first fit":     {21 + 1, 6, "call 1"}, // the first six walk 1 + 2 + ... + 6 blocks
		"implicit, next fit":      {11 + 2, 2, ""},       // the block found last, and the one after it
		"implicit, best fit":      {21 + 3, 6, "call 3"}, // it stops at an exact fit
		"implicit, worst fit":     {21 + 7, 7, ""},
		"explicit, first fit":     {6 + 1, 1, "call 5"}, // the latest freed
		"explicit, address order": {6 + 1, 1, "call 1"},
		"segregated, first fit":   {6 + 1, 1, "call 3"},
	} {
		row := rows[name]
		assert.EqualValues(t, 7, row.Requests, name)
		assert.Equal(t, want.examined, row.Examined, name)
		assert.Equal(t, want.most, row.MostExamined, name)
		assert.Equal(t, want.reuses, row.Addresses[9].Reuses, name)
		if want.reuses == "call 3" { // as in the baseline
			assert.Nil(t, row.Differs, name)
		} else {
			assert.Equal(t, &Place{10, "malloc(300)"}, row.Differs, name)
		}
	}
	assert.Equal(t, new(heap.Addr(0x10010)), rows["implicit, first fit"].Addresses[9].Address)
}

func TestOrderDiffersAcrossWordSizes(t *testing.T) {
	// The hole has 16 bytes at 32 bits, which is too few for 20; at 64 it has 32.
	_, rows := rowsOf(t, traceOf(t, "a 0 1\na 1 1\nf 0\na 2 20\n"), DefaultBudget)
	row := rows["dlmalloc 2.8.3, 64 bits"]
	assert.True(t, row.ByOrder)
	assert.Equal(t, &Place{4, "malloc(20)"}, row.Differs)
	assert.False(t, rows["dlmalloc 2.8.6, 32 bits"].ByOrder)
}

func TestAnotherMinimumSizeLeavesAddressesComparable(t *testing.T) {
	_, rows := rowsOf(t, traceOf(t, "a 0 20\na 1 1\na 2 1\n"), DefaultBudget, "fit=first", "tags=header")
	row := rows["explicit, header tags"]
	assert.False(t, row.ByOrder)
	assert.Equal(t, &Place{3, "malloc(1)"}, row.Differs) // its second block has 16 bytes, and not 8
}

func TestTheTextFitsATerminal(t *testing.T) {
	for _, flags := range [][]string{nil, {"allocator=segregated", "fit=worst", "order=address", "tags=free-footer", "coalesce=false"}} {
		table, _ := rowsOf(t, traceOf(t, holes), DefaultBudget, flags...)
		var text strings.Builder
		table.WriteText(&text, style.Style{})
		for line := range strings.SplitSeq(text.String(), "\n") {
			assert.LessOrEqual(t, len(line), style.Columns, line)
		}
	}
}

func TestARowRunsOutOfMemory(t *testing.T) {
	table, rows := rowsOf(t, traceOf(t, strings.Repeat("a 0 1\n", 200)), DefaultBudget, "arena=68KiB")
	assert.Nil(t, rows["dlmalloc 2.8.3, 32 bits"].OutOfMemory)
	assert.Equal(t, &Place{126, "malloc(1)"}, rows["dlmalloc 2.8.6, 64 bits"].OutOfMemory) // (4096 - 80) / 32 fit
	require.NoError(t, table.Unserved)

	table, _ = rowsOf(t, traceOf(t, "a 0 100000000000000000\n"), DefaultBudget)
	assert.ErrorContains(t, table.Unserved, "--arena")
}

func TestAScriptsHeapPicksTheBaselineAndIsShared(t *testing.T) {
	source := "heap(bits=64, fit='best', tags='header', raw=True)\nfor i in range(200):\n    malloc(1)\nexpect(False)\n"
	table, rows := rowsOf(t, scriptOf(source), DefaultBudget)
	assert.Equal(t, "implicit, best fit, header tags", table.Rows[0].Name())
	assert.Contains(t, rows, "segregated, header tags")
	assert.EqualValues(t, 32+4096, table.Rows[0].PeakFootprint)
	assert.EqualValues(t, 4096, rows["dlmalloc 2.8.3, 32 bits"].PeakFootprint)
	for name, row := range rows {
		assert.EqualValues(t, 200, row.PeakBytes, name)
		assert.Empty(t, row.Stopped, name)
		assert.Empty(t, row.Addresses, "%s: there are too many to list", name)
	}
}

func TestFlagsReachOnlyTheRowsThatTheyMeanSomethingTo(t *testing.T) {
	for _, flags := range [][]string{{"dlmalloc=2.8.6", "footers=true"}, {"allocator=explicit", "order=address", "grow=64"}} {
		for _, subject := range []Subject{traceOf(t, holes), scriptOf("malloc(1)")} {
			_, rows := rowsOf(t, subject, DefaultBudget, flags...)
			for name, row := range rows {
				assert.Empty(t, row.Stopped, "%s with %v", name, flags)
			}
		}
	}
	_, rows := rowsOf(t, traceOf(t, holes), DefaultBudget, "fit=first", "align=4")
	assert.Contains(t, rows["dlmalloc 2.8.3, 32 bits"].Stopped, "alignment")
}

func TestTheBudgetStopsARowAtTheSameCallEverywhere(t *testing.T) {
	var calls strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&calls, "a %d 1\n", i)
	}
	for _, subject := range []Subject{traceOf(t, calls.String()), scriptOf("for i in range(1000):\n    malloc(1)\n")} {
		_, rows := rowsOf(t, subject, 4000, "guard=0")
		// Call n walks n blocks, and 1 + ... + 100 is the first sum above 4000 + 10n.
		row := rows["implicit, first fit"]
		assert.EqualValues(t, 100, row.Calls)
		assert.EqualValues(t, 5050, row.Examined)
		require.NotNil(t, row.OverBudget)
		text, err := json.Marshal(row)
		require.NoError(t, err)
		assert.NotContains(t, string(text), "utilization")
		assert.NotContains(t, string(text), "peak")
		assert.EqualValues(t, 1000, rows["explicit, first fit"].Calls)
	}
}

func TestKeepingAddressOrderCountsAgainstTheBudget(t *testing.T) {
	_, rows := rowsOf(t, scriptOf("for p in [malloc(1) for _ in range(2000)][::2]:\n    free(p)\n"), 4000)
	assert.NotNil(t, rows["explicit, address order"].OverBudget)
	assert.Nil(t, rows["explicit, first fit"].OverBudget)
}
