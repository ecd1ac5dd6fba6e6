package machine

import (
	"fmt"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// tracked is the [memory] of a program whose calls the tracker checks.
type tracked struct {
	*tracker.Tracker
	machine *Machine
}

func (*tracked) Checks(op Op) bool { return op != Peek && op != Poke }

func (t *tracked) Label(addr heap.Addr) string {
	block, ok := t.Lookup(tracker.At(addr))
	switch {
	case !ok || block.Addr != addr:
		return ""
	case block.Name != "":
		return block.Name
	}
	return fmt.Sprintf("#%d", block.ID)
}

func (t *tracked) KeptBack(addr heap.Addr) bool {
	_, live := t.StatusAt(addr)
	return !live
}

func (t *tracked) Survives(p tracker.Ptr, _ *Result) bool { return !t.KeptBack(p.Addr()) }
func (t *tracked) StrayWrites() uint64                    { return t.machine.strays }
func (t *tracked) LiveBlocks() uint64                     { return t.Stats().ActiveBlocks }
func (t *tracked) AskedBytes() (uint64, bool)             { return t.Stats().ActiveBytes, true }
func (*tracked) stopFor(call *Call, err error) error      { return stopFor(call, err) }

func (t *tracked) Leaks(options tracker.ReportOptions) (*tracker.Report, error) {
	return t.Tracker.Leaks(options), nil
}

func (t *tracked) Report(options tracker.ReportOptions) *tracker.Report { return t.ReportWith(options) }
