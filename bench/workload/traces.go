package workload

import (
	"fmt"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/heapsim/heapsim/cmd/heapsim/harness"
)

// TraceFile is a recorded trace.
type TraceFile struct{ Name, Path string }

// TraceFiles lists the sample traces and then the user's: those in
// bench/traces, and those that HEAPSIM_TRACES names in the manner of PATH.
// Root is the path of the repository, from which a relative name counts.
func TraceFiles(root string) (traces []TraceFile) {
	for _, file := range []string{"sqlite3.rep.gz", "perl.rep.gz", "git-log.script.gz", "cxx.mtrace.gz"} {
		name, _, _ := strings.Cut(file, ".")
		traces = append(traces, TraceFile{name, filepath.Join(root, "cmd/heapsim/internal/trace/testdata", file)})
	}
	paths := filepath.SplitList(os.Getenv("HEAPSIM_TRACES"))
	dropped, _ := os.ReadDir(filepath.Join(root, "bench/traces")) // no folder, no traces
	for _, entry := range dropped {
		if name := entry.Name(); !entry.IsDir() && name != "README.md" && name[0] != '.' {
			paths = append(paths, filepath.Join("bench/traces", name))
		}
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		traces = append(traces, TraceFile{filepath.Base(path), path})
	}
	return traces
}

// Traces returns a workload for each of [TraceFiles].
func Traces(root string) (sources []Source) {
	for _, file := range TraceFiles(root) {
		sources = append(sources, Source{file.Name, sync.OnceValues(func() (*Workload, error) { return FromTrace(file.Path) })})
	}
	return sources
}

// FromTrace makes a lap of a trace's calls, and of frees for the blocks that it
// leaves. Calls that failed, mistakes and free(NULL) are left out.
func FromTrace(path string) (*Workload, error) {
	t := translator{slotOf: map[int]int{}}
	if err := harness.ReadTrace(path, t.add); err != nil {
		return nil, err
	}
	if t.freeAll(); len(t.calls) == 0 {
		return nil, fmt.Errorf("%s: the trace allocates nothing", path)
	}
	return repeated(nil, t.calls...), nil
}

// translator numbers the slots anew, so that a block keeps its slot through a realloc.
type translator struct {
	calls  []Call
	slotOf map[int]int // for each of the trace's slots that is live
	spare  []int
}

func (t *translator) add(c *harness.Call) {
	slot, live := t.slotOf[c.Block]
	switch {
	case c.Failed || c.Pointer.Bad():
	case c.Op == harness.Exec:
		t.freeAll()
	case live && (c.Op == harness.Free || c.Op == harness.Realloc && c.Size == 0):
		t.free(c.Block)
	case c.Result == 0:
	case live && c.Op == harness.Realloc:
		delete(t.slotOf, c.Block)
		t.keep(c.Result, realloc(slot, c.Size))
	default:
		call := malloc(t.freshSlot(), c.Bytes())
		switch c.Op {
		case harness.Calloc:
			call.Op = Calloc
		case harness.Memalign:
			call.Op, call.Shift = Memalign, uint8(bits.Len64(max(c.Align, 8)-1))
		}
		t.keep(c.Result, call)
	}
}

func (t *translator) freshSlot() int {
	if len(t.spare) == 0 {
		return len(t.slotOf)
	}
	slot := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	return slot
}

func (t *translator) keep(block int, call Call) {
	t.free(block) // a leaked block may still have this name
	t.slotOf[block] = int(call.Slot)
	t.calls = append(t.calls, call)
}

func (t *translator) free(block int) {
	if slot, live := t.slotOf[block]; live {
		delete(t.slotOf, block)
		t.spare = append(t.spare, slot)
		t.calls = append(t.calls, free(slot))
	}
}

func (t *translator) freeAll() {
	for _, block := range slices.Sorted(maps.Keys(t.slotOf)) {
		t.free(block)
	}
}
