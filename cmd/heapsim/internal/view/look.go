package view

import (
	"context"
	"math"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
)

// An Onlooker sees a run of which nothing is recorded.
type Onlooker interface {
	// AfterCall gets each call, with the number that it has on a page.
	AfterCall(m *machine.Machine, number int, step *machine.Step)
	// AtEnd gets the machine before it is closed.
	AtEnd(m *machine.Machine)
}

// Look shows an onlooker the run that drive makes.
func Look(ctx context.Context, file string, drive Driver, onlooker Onlooker) (*report.Outcome, error) {
	r := newRecorder(file, Range{First: math.MaxInt}, func(error) {})
	return drive(ctx, Recorder{r: r, instead: func(m *machine.Machine) {
		m.Eventless, m.OnClose = true, func() { onlooker.AtEnd(m) }
		m.Watch(func(step *machine.Step) {
			if r.ignores == nil || !r.ignores(step) {
				r.calls++
				onlooker.AfterCall(m, r.calls, step)
			}
		})
	}})
}
