// Package compare runs one script or trace under several allocators, and sets
// the results side by side.
//
// The baseline runs first, and logs the address of each block. The other rows
// then run side by side, each reading that log until it first departs from it.
// The allocators count what they search, so no run pays for events.
package compare

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
)

// DefaultBudget is a second or two of searching.
const DefaultBudget = 200_000_000

// Options say what to compare.
type Options struct {
	Chosen []machine.Choice // the baseline's settings, and the others' where they apply
	All    bool             // every variant, and not just the textbook's ladder
	// Budget is how many blocks a row may visit before it is stopped, on top of
	// [visitsPerCall]. It counts no time, so that the table is the same on any machine.
	Budget uint64
	// Starting is told of each row.
	Starting func(allocator string)
}

// A Table has one row for each allocator, the baseline first.
type Table struct {
	File string `json:"file"`
	Rows []*Row `json:"rows"`
	// Budget is that of [Options].
	Budget uint64 `json:"budget"`
	// Notes are about the input.
	Notes []string `json:"notes,omitempty"`
	// Unserved is why the baseline ran out of memory, if every row did.
	Unserved error `json:"-"`
}

// A Row is the result of one allocator.
type Row struct {
	Allocator
	Baseline bool `json:"baseline,omitempty"`
	// A row that is over budget has no peaks: those of a part say nothing of the whole.
	*Peaks

	Calls        uint64  `json:"calls"`    // that allocate or free
	Requests     uint64  `json:"requests"` // searches for a block
	Examined     uint64  `json:"examined"` // blocks, in all of them
	MeanExamined float64 `json:"examined_per_request"`
	MostExamined uint64  `json:"most_examined"`

	// ByOrder says that this row's blocks have other sizes or places than the
	// baseline's from the start, so that only their order can be compared.
	ByOrder     bool   `json:"compared_by_order,omitempty"`
	Differs     *Place `json:"first_difference,omitempty"`
	OutOfMemory *Place `json:"out_of_memory,omitempty"` // the first request to fail
	OverBudget  *Place `json:"over_budget,omitempty"`   // the last call made
	Stopped     string `json:"stopped,omitempty"`       // why the run did not reach its end

	// Addresses has each call, if there are few.
	Addresses []Placement `json:"addresses,omitempty"`

	guard    int
	unserved error
}

// Peaks are the most that a run held.
type Peaks struct {
	PeakBytes     uint64  `json:"peak_bytes"`
	PeakFootprint uint64  `json:"peak_footprint"`
	Utilization   float64 `json:"utilization"`
}

// A Place is one call of the script or the trace.
type Place struct {
	Line int    `json:"line"`
	Call string `json:"call"`
}

func placeOf(c *machine.Call) *Place { return &Place{c.Line, c.String()} }

// A Subject is a script or a trace, which can be run again and again.
type Subject struct {
	// run runs it with these settings, and shows the meter each call.
	run    func(ctx context.Context, chosen []machine.Choice, m *meter) error
	atOnce int // how many runs may go on at the same time
}

// Run runs the subject once for each row.
func Run(ctx context.Context, file string, subject Subject, options Options) (*Table, error) {
	if err := checkWords(options.Chosen); err != nil {
		return nil, err
	}
	var log spool.Spool
	defer log.Close()
	options.Starting("the baseline")
	baseline := &meter{row: &Row{Baseline: true}, log: &log, budget: options.Budget}
	var err error
	_ = replay.WithRoom(options.Chosen, func(chosen []machine.Choice) error { // a last refusal is in the row
		options.Chosen, err = chosen, baseline.measure(ctx, subject, chosen)
		return cmp.Or(err, baseline.row.unserved)
	})
	if err != nil {
		return nil, err
	}

	table := &Table{File: file, Rows: []*Row{baseline.row}, Budget: options.Budget}
	rivals := baseline.row.rivals(options)
	errs, turns := make([]error, len(rivals)), make(chan struct{}, subject.atOnce)
	var running sync.WaitGroup
	for i, rival := range rivals {
		m := &meter{row: &Row{Allocator: rival}, log: &log, budget: options.Budget, baseline: baseline}
		table.Rows = append(table.Rows, m.row)
		turns <- struct{}{}
		options.Starting(rival.Name())
		running.Go(func() {
			errs[i] = m.measure(ctx, subject, options.Chosen)
			<-turns
		})
	}
	running.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(table.Rows, func(r *Row) bool { return r.unserved == nil }) {
		table.Unserved = baseline.row.unserved
	}
	return table, nil
}
