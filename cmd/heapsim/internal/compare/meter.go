package compare

import (
	"cmp"
	"context"
	"errors"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// visitsPerCall are free of the budget, so that length alone stops no row.
const visitsPerCall = 10

// A meter fills in a row from the calls of one run.
type meter struct {
	row      *Row
	budget   uint64
	log      *spool.Spool // of the baseline's addresses
	baseline *meter       // nil in the baseline's own

	machine    *machine.Machine
	lists      *textbook.Heap // nil under dlmalloc
	shape      shape
	placements placements
	addresses  addresses
	peaks      Peaks
	stop       context.CancelFunc
}

// shape is what two heaps must share for their addresses to be comparable.
type shape struct{ word, align, overhead, payloadOffset uint64 }

// measure makes the run. What ends only this run goes in the row.
func (m *meter) measure(ctx context.Context, subject Subject, chosen []machine.Choice) error {
	row := m.row
	running, stop := context.WithCancel(ctx)
	defer stop()
	m.stop = stop
	err := subject.run(running, forRow(row, chosen), m)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case row.OverBudget != nil:
		row.Stopped = "its searches used up the budget"
	case err != nil && m.machine == nil && !row.Baseline: // the user's settings do not suit this allocator
		row.Stopped, row.unserved = err.Error(), err
		return nil
	case err != nil:
		return err
	default:
		m.peaks.Utilization = study.Utilization(m.peaks.PeakBytes, m.peaks.PeakFootprint)
		row.Peaks = &m.peaks
	}
	row.MeanExamined = float64(row.Examined) / float64(max(row.Requests, 1))
	row.Addresses = m.addresses.placements()
	err = m.placements.finish()
	m.machine, m.lists, m.placements = nil, nil, placements{} // or the rows' heaps would add up
	return err
}

// start begins again, on a machine that has made no call.
func (m *meter) start(on *machine.Machine) {
	l := on.Heap.Layout()
	m.machine, m.shape, m.addresses, m.peaks = on, shape{l.Word, l.Align, l.Overhead, l.PayloadOffset}, addresses{}, Peaks{}
	m.lists, _ = on.Heap.(*textbook.Heap)
	*m.row = Row{Allocator: allocatorOf(&on.Settings), Baseline: m.baseline == nil, guard: max(0, cmp.Or(on.Settings.Guard, tracker.DefaultGuard))}
	if m.row.Baseline {
		m.log.Close()
		m.placements = logTo(m.log)
	} else {
		m.row.ByOrder = m.shape != m.baseline.shape
		m.placements = follow(m.log, m.row.ByOrder)
	}
}

// see takes each call, once it is made.
func (m *meter) see(call *machine.Call, result *machine.Result) {
	row := m.row
	if row.OverBudget != nil || call.Op > machine.Free { // a run takes a few more calls to stop
		return
	}
	row.Calls++
	if call.Op.Allocates() {
		requests, examined := m.machine.Heap.Searches()
		row.Requests, row.Examined, row.MostExamined = requests, examined, max(row.MostExamined, examined-row.Examined)
		if result.Err != nil && row.OutOfMemory == nil && errors.Is(result.Err, heap.ErrOutOfMemory) {
			row.OutOfMemory = placeOf(call)
		}
	}
	if row.Differs == nil && !m.placements.agrees(call, result) {
		row.Differs = placeOf(call)
	}
	if row.Calls <= fewCalls {
		m.addresses.add(call, result)
	} else if m.addresses.calls != nil {
		m.addresses = addresses{}
	}
	if m.lists != nil && m.isOverBudget() {
		row.OverBudget = placeOf(call)
		m.stop()
	}
}

func (m *meter) isOverBudget() bool {
	visited, allowed := m.row.Examined+m.lists.Passed(), visitsPerCall*m.row.Calls
	return visited > allowed && visited-allowed > m.budget
}
