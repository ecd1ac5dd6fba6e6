// Package compare runs one script or trace under several allocators, and sets
// the results side by side.
//
// Each run is watched. The allocator's own events say how many free chunks it
// looked at for each request, and the results of the calls say where it put
// each block. The baseline runs first and logs its placements, so that every
// other run can tell where it first departs from them.
package compare

import (
	"context"
	"fmt"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

// A Table has one row for each allocator.
type Table struct {
	File string `json:"file"`
	Rows []*Row `json:"rows"`
	// Notes are about the input.
	Notes []string `json:"notes,omitempty"`
	// Unserved is why the baseline ran out of memory, if every row did.
	Unserved error `json:"-"`
}

// A Row is the result of one allocator.
type Row struct {
	Version  heap.Version `json:"dlmalloc,omitempty"`
	Bits     int          `json:"bits"`
	Fit      textbook.Fit `json:"fit,omitempty"`
	Baseline bool         `json:"baseline,omitempty"`

	PeakBytes     uint64  `json:"peak_bytes"`
	PeakFootprint uint64  `json:"peak_footprint"`
	Utilization   float64 `json:"utilization"`

	Requests     uint64  `json:"requests"` // searches for a chunk
	Examined     uint64  `json:"examined"` // free chunks, in all of them
	MeanExamined float64 `json:"examined_per_request"`
	MostExamined uint64  `json:"most_examined"`

	// ByOrder says that this row's chunks have other sizes than the baseline's,
	// so that what is compared is not addresses, but the order of the blocks.
	ByOrder     bool   `json:"compared_by_order,omitempty"`
	Differs     *Place `json:"first_difference,omitempty"`
	OutOfMemory *Place `json:"out_of_memory,omitempty"` // the first request to fail
	Stopped     string `json:"stopped,omitempty"`       // why the run did not reach its end

	err error
}

// A Place is one call of the script or the trace.
type Place struct {
	Line int    `json:"line"`
	Call string `json:"call"`
}

// A Subject is a script or a trace, which can be run again and again.
type Subject interface {
	// settings returns the heap that the subject runs on unless told otherwise.
	settings(ctx context.Context) (heap.Options, error)
	// run runs it on another. A fault that ends only this run goes in the row.
	run(ctx context.Context, row *Row, watch func(*machine.Machine)) error
}

// Run runs the subject once for each row. It calls starting before each.
func Run(ctx context.Context, file string, subject Subject, starting func(allocator string)) (*Table, error) {
	usual, err := subject.settings(ctx)
	if err != nil {
		return nil, err
	}
	table := &Table{File: file, Rows: rowsBeside(usual)}
	var log spool.Spool
	defer log.Close()
	for _, row := range table.Rows {
		starting(row.name())
		w := &watcher{row: row, placements: newPlacements(row, &log)}
		err := subject.run(ctx, row, func(m *machine.Machine) {
			row.ByOrder = m.Settings.Heap.Bits != usual.Bits || m.Settings.Heap.Align != usual.Align
			m.Watch(func(step *machine.Step) { w.see(m, step) })
		})
		if err == nil {
			err = w.placements.err
		}
		if err != nil {
			return nil, err
		}
	}
	table.Unserved = table.Rows[0].err
	for _, row := range table.Rows {
		row.Utilization = study.Utilization(row.PeakBytes, row.PeakFootprint)
		row.MeanExamined = float64(row.Examined) / float64(max(row.Requests, 1))
		if row.err == nil {
			table.Unserved = nil
		}
	}
	return table, nil
}

// rowsBeside returns the eight rows, with the usual allocator first.
func rowsBeside(usual heap.Options) []*Row {
	rows := []*Row{{Version: usual.Version, Bits: usual.Bits, Baseline: true}}
	add := func(version heap.Version, bits int, fit textbook.Fit) {
		if version != usual.Version || bits != usual.Bits || fit != "" {
			rows = append(rows, &Row{Version: version, Bits: bits, Fit: fit})
		}
	}
	for _, bits := range []int{32, 64} {
		add(heap.V283, bits, "")
		add(heap.V286, bits, "")
	}
	for _, fit := range []textbook.Fit{textbook.FirstFit, textbook.NextFit, textbook.BestFit, textbook.WorstFit} {
		add("", usual.Bits, fit)
	}
	return rows
}

func (r *Row) name() string {
	if r.Fit != "" {
		return fmt.Sprintf("%s fit, %d bits", r.Fit, r.Bits)
	}
	return fmt.Sprintf("dlmalloc %s, %d bits", r.Version, r.Bits)
}

func (r *Row) choices() []machine.Choice {
	if r.Fit != "" {
		return []machine.Choice{{Name: "allocator", Value: "implicit"}, {Name: "bits", Value: fmt.Sprint(r.Bits)}, {Name: "fit", Value: string(r.Fit)}}
	}
	return []machine.Choice{{Name: "dlmalloc", Value: string(r.Version)}, {Name: "bits", Value: fmt.Sprint(r.Bits)}}
}

// watcher fills in a row from the steps of its run.
type watcher struct {
	row        *Row
	placements *placements
}

func (w *watcher) see(m *machine.Machine, step *machine.Step) {
	row := w.row
	for _, ev := range step.Events {
		switch e := ev.(type) {
		case event.Freeing:
			w.placements.remove(m.Heap.Layout().Payload(e.Chunk))
		case event.Failed:
			if row.OutOfMemory == nil {
				row.OutOfMemory = placeOf(step)
			}
		}
	}
	requests, examined := m.Heap.Searches()
	row.Requests, row.Examined, row.MostExamined = requests, examined, max(row.MostExamined, examined-row.Examined)
	if step.Op.Allocates() {
		w.placements.see(step)
	}
}

func placeOf(step *machine.Step) *Place { return &Place{step.Line, step.String()} }
