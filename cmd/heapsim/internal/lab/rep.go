package lab

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// ShrunkTrace is what [Allocator.WriteTrace] writes. A .rep file can have no
// comment, so its mark is the tab that ends its first line, which a driver skips.
var ShrunkTrace = files.NewKind("a trace that heapsim shrank", `^(\d+\t\n|# Shrunk by heapsim)`)

// Easiest returns the result to look at first: the one whose mistake shrank to
// the fewest calls, or else the first. A mistake that needs calloc comes last,
// as a course's trace has no such call.
func Easiest(results []*Result) *Result {
	cost := func(r *Result) int {
		switch m := r.Mistake; {
		case m == nil:
			return math.MaxInt
		case m.Shrunk.NeedsCalloc():
			return maxCalls + m.Shrunk.Calls()
		default:
			return m.Shrunk.Calls()
		}
	}
	return slices.MinFunc(results, func(a, b *Result) int { return cmp.Compare(cost(a), cost(b)) })
}

// Calls returns how many calls lead to the mistake.
func (m *Mistake) Calls() int { return len(m.run.calls) }

// NeedsCalloc reports whether one of them is a calloc.
func (m *Mistake) NeedsCalloc() bool { return slices.ContainsFunc(m.run.calls, isCalloc) }

// WriteTrace writes the calls of a mistake for the course's own driver. The
// file's name says whether as .rep or .script; failing that, the interface does.
func (a *Allocator) WriteTrace(w io.Writer, name string, m *Mistake) {
	calls := repair(m.run.calls)
	if !slices.ContainsFunc(calls, func(c Call) bool { return c.Block != 0 }) {
		calls = append(calls, Call{Op: trace.Malloc, Block: 1, Size: 1}) // no driver takes a trace with no block
	}
	live := ledgerOf(calls)
	switch blocks, extension := len(live.blocks)-1, filepath.Ext(name); {
	case extension == ".script" || extension != ".rep" && a.hasSegment:
		fmt.Fprintf(w, "# Shrunk by heapsim: %s\n", m.Kind)
	case a.isClassic || a.hasSegment:
		const suggestedHeap = 20000
		fmt.Fprintf(w, "%d\t\n%d\n%d\n1\n", suggestedHeap, blocks, len(calls))
	case a.result("mm_init") == returnsBool:
		fmt.Fprintf(w, "1\t\n%d\n%d\n%d\n", blocks, len(calls), live.PeakBytes)
	default:
		fmt.Fprintf(w, "1\t\n%d\n%d\n0\n", blocks, len(calls))
	}
	fmt.Fprintln(w, strings.Join(callLines(calls), "\n"))
}

// callLines returns calls as the lines of a course's trace, whose ids start at 0.
func callLines(calls []Call) []string {
	lines := make([]string, len(calls))
	for i, c := range calls {
		switch c.Op {
		case trace.Free:
			lines[i] = fmt.Sprint("f ", c.Block-1)
		case trace.Realloc:
			lines[i] = fmt.Sprint("r ", c.Block-1, c.Size)
		default:
			lines[i] = fmt.Sprint("a ", c.Block-1, c.Size)
		}
	}
	return lines
}
