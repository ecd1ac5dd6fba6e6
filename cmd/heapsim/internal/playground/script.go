package playground

import (
	"context"
	"errors"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
)

// Script returns the driver that runs a script.
func Script(file, source string, flags []machine.Choice, limits script.Limits) view.Driver {
	return func(ctx context.Context, r *view.Recorder) (*report.Outcome, error) {
		r.AddSource(file, source)
		var in *script.Interpreter
		in, err := script.New(file, script.Config{Flags: flags, Limits: limits, Out: r, Silent: true, OnMachine: func(m *machine.Machine) {
			m.Watch(func(*machine.Step) {
				r.Explained = in.Explain() != explain.Off
				r.Failures(in.Failures())
			})
			r.Watch(m)
		}})
		if err != nil {
			return nil, err
		}
		defer in.Close()
		r.Ignore = in.ForExpect
		err = in.Run(ctx, source)
		if in.Abandoned() {
			return nil, err
		}
		if located, ok := errors.AsType[*script.Error](err); ok {
			r.FaultLine = located.Line
		}
		return in.Finish(), err
	}
}
