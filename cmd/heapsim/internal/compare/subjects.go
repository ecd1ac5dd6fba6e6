package compare

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// Trace is the subject that plays calls, which must all have been read.
func Trace(calls *trace.Calls) Subject {
	run := func(ctx context.Context, chosen []machine.Choice, m *meter) error {
		return runTrace(ctx, calls, chosen, m)
	}
	return Subject{run, min(runtime.GOMAXPROCS(0), 4)} // each run holds a whole heap
}

func runTrace(ctx context.Context, calls *trace.Calls, chosen []machine.Choice, m *meter) error {
	settings, err := replay.Settings(chosen)
	if err != nil {
		return err
	}
	on, err := machine.New(calls.Reader.Name, replay.Lighter(settings, calls))
	if err != nil {
		return err
	}
	defer on.Close()
	m.start(on)
	player := replay.NewPlayer(calls.Reader.Name, calls.LastProgram(), on)
	err = player.Run(ctx, func(c *trace.Call) {
		if c.Op.IsCall() && !c.Failed {
			m.see(&player.Call, &player.Result)
			m.peaks.PeakBytes = max(m.peaks.PeakBytes, player.LiveBytes)
		}
	})
	m.peaks.PeakFootprint = on.Heap.MaxFootprint()
	if refusal, ok := errors.AsType[*replay.Refusal](err); ok && m.row.OverBudget == nil {
		m.row.OutOfMemory = &Place{refusal.Line, refusal.Call}
	} else if _, ok := errors.AsType[*machine.Stop](err); !ok {
		return err
	}
	m.row.Stopped, m.row.unserved = err.Error(), err
	return nil
}

// Script is the subject that runs a script. What it prints and expects is dropped.
func Script(file, source string, limits script.Limits) Subject {
	s := &scriptSubject{file: file, source: source, limits: limits}
	return Subject{s.run, 1} // a script's limits measure the whole process
}

type scriptSubject struct {
	file, source string
	limits       script.Limits
	overrides    []machine.Choice
}

func (s *scriptSubject) run(ctx context.Context, chosen []machine.Choice, m *meter) error {
	config := script.Config{Flags: slices.Concat(chosen, s.overrides), Limits: s.limits, Out: io.Discard, Silent: true}
	config.OnMachine = func(on *machine.Machine) {
		m.start(on)
		on.Eventless = true
		on.Watch(func(step *machine.Step) { m.see(&step.Call, &step.Result) })
	}
	interpreter, err := script.New(s.file, config)
	if err != nil {
		return err
	}
	defer interpreter.Close()
	err = interpreter.Run(ctx, s.source)
	if interpreter.Abandoned() || err != nil && m.row.Baseline {
		return err
	}
	on := interpreter.Machine()
	if on.Settings.Raw {
		// Only the tracker knows the live bytes. With no guard it moves nothing.
		s.overrides = []machine.Choice{{Name: "raw", Value: "false"}, {Name: "guard", Value: "0"}}
		interpreter.Close()
		return s.run(ctx, chosen, m)
	}
	m.peaks.PeakBytes, m.peaks.PeakFootprint = on.Stats().PeakBytes, on.Heap.MaxFootprint()
	if err != nil {
		m.row.Stopped = err.Error()
	} else if stopped := interpreter.Stopped(); stopped != nil {
		m.row.Stopped = stopped.Message
	}
	return nil
}
