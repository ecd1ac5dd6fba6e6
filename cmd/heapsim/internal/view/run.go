package view

import (
	"context"
	"errors"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

// Script runs a script and records it. With an error, the recording is of the
// calls up to that error, or nil if there is nothing to show.
func Script(ctx context.Context, file, source string, flags []machine.Choice, limits script.Limits, calls Range) (*Recording, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := newRecorder(file, calls, stop)
	r.Source = strings.Split(strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n"), "\n")

	var in *script.Interpreter
	in, err := script.New(file, script.Config{Flags: flags, Limits: limits, Out: r, OnMachine: func(m *machine.Machine) {
		m.Watch(func(*machine.Step) {
			in.SetExplain(explain.Off) // the page explains every call, so the output need not
			r.noteFailures(in.Failures())
		})
		r.watch(m)
	}})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	err = in.Run(running, source)
	if in.Abandoned() || ctx.Err() != nil {
		return nil, err
	}
	return r.finish(in.Finish(), err)
}

// Trace replays a trace and records it. Its results are as those of [Script].
func Trace(ctx context.Context, file string, reader *trace.Reader, flags []machine.Choice, calls Range) (*Recording, error) {
	settings, err := replay.Settings(flags)
	if err != nil {
		return nil, err
	}
	m, err := machine.New(file, settings)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := newRecorder(file, calls, stop)
	r.watch(m)

	player := replay.NewPlayer(file, reader, m)
	err = player.RunWith(running, func(c *trace.Call) {
		if c.Op == trace.Exec {
			r.startOver()
		}
	})
	if ctx.Err() != nil {
		return nil, err
	}
	outcome := &report.Outcome{File: file, Raw: settings.Raw, Report: player.Report(tracker.ReportOptions{Unfinished: err != nil})}
	if stopped, ok := errors.AsType[*machine.Stop](err); ok {
		outcome.Stopped, err = &report.Failure{Message: stopped.Error()}, nil
	}
	return r.finish(outcome, err)
}
