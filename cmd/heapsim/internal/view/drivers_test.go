package view

import (
	"context"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

// The command's own drivers import this package, so its tests have plain ones.

func recordScript(ctx context.Context, file, source string, flags []machine.Choice, calls Range) (*Recording, error) {
	return Record(ctx, file, calls, scriptDriver(file, source, flags))
}

func scriptDriver(file, source string, flags []machine.Choice) Driver {
	return func(ctx context.Context, r *Recorder) (*report.Outcome, error) {
		r.AddSource(file, source)
		var in *script.Interpreter
		in, err := script.New(file, script.Config{Flags: flags, Out: r, Silent: true, OnMachine: func(m *machine.Machine) {
			m.Watch(func(*machine.Step) { r.Failures(in.Failures()) })
			r.Watch(m)
		}})
		if err != nil {
			return nil, err
		}
		defer in.Close()
		err = in.Run(ctx, source)
		return in.Finish(), err
	}
}

func recordTrace(ctx context.Context, file string, reader *trace.Reader, calls Range) (*Recording, error) {
	return Record(ctx, file, calls, func(ctx context.Context, r *Recorder) (*report.Outcome, error) {
		settings, _ := replay.Settings(nil)
		m, err := machine.New(file, settings)
		if err != nil {
			return nil, err
		}
		defer m.Close()
		r.Watch(m)
		player := replay.NewPlayer(file, reader.Keep().All(), m)
		err = player.Run(ctx, func(c *trace.Call) {
			if c.Op == trace.Exec {
				r.StartOver()
			}
		})
		return &report.Outcome{Report: player.Report(tracker.ReportOptions{})}, err
	})
}
