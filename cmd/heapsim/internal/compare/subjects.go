package compare

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
)

func (r *Row) takePeaks(m *machine.Machine) {
	r.PeakBytes, r.PeakFootprint = m.Stats().PeakBytes, m.Heap.MaxFootprint()
}

// Trace is the subject that plays a full tape.
func Trace(file string, tape *trace.Calls, chosen []machine.Choice) Subject {
	return &traceSubject{file, tape, chosen}
}

type traceSubject struct {
	file   string
	tape   *trace.Calls
	chosen []machine.Choice
}

func (t *traceSubject) settings(context.Context) (heap.Options, error) {
	settings, err := replay.Settings(t.chosen)
	if err != nil {
		return heap.Options{}, err
	}
	return settings.Heap.Resolve()
}

func (t *traceSubject) run(ctx context.Context, row *Row, watch func(*machine.Machine)) error {
	settings, err := replay.Settings(slices.Concat(t.chosen, row.choices()))
	if err != nil {
		return err
	}
	m, err := machine.New(t.file, settings)
	if err != nil {
		return row.stop(err)
	}
	defer m.Close()
	watch(m)
	err = replay.NewPlayer(t.file, t.tape.LastProgram(), m).Run(ctx)
	row.takePeaks(m)
	if refusal, ok := errors.AsType[*replay.Refusal](err); ok {
		row.OutOfMemory = &Place{refusal.Line, refusal.Call}
		return row.stop(err)
	} else if _, ok := errors.AsType[*machine.Stop](err); ok {
		return row.stop(err)
	}
	return err
}

// stop notes why one run ended early, which is no reason to give up the others.
func (r *Row) stop(cause error) error {
	r.Stopped, r.err = cause.Error(), cause
	return nil
}

// Script is the subject that runs a script. What it prints and expects is dropped.
func Script(file, source string, limits script.Limits, chosen []machine.Choice) Subject {
	return &scriptSubject{file: file, source: source, limits: limits, chosen: chosen}
}

type scriptSubject struct {
	file, source string
	limits       script.Limits
	chosen       []machine.Choice
}

// settings has to run the script, to see what its heap() asks for.
func (s *scriptSubject) settings(ctx context.Context) (heap.Options, error) {
	interpreter, err := script.New(s.file, script.Config{Flags: s.chosen, Limits: s.limits, Out: io.Discard})
	if err != nil {
		return heap.Options{}, err
	}
	defer interpreter.Close()
	if err := interpreter.Run(ctx, s.source); err != nil {
		return heap.Options{}, err
	}
	m := interpreter.Machine()
	if m.Settings.Raw {
		// Only the tracker knows the live bytes. With no guard it moves nothing.
		s.chosen = slices.Concat(s.chosen, []machine.Choice{{Name: "raw", Value: "false"}, {Name: "guard", Value: "0"}})
	}
	return m.Settings.Heap, nil
}

func (s *scriptSubject) run(ctx context.Context, row *Row, watch func(*machine.Machine)) error {
	config := script.Config{Flags: slices.Concat(s.chosen, row.choices()), Limits: s.limits, Out: io.Discard, OnMachine: watch}
	interpreter, err := script.New(s.file, config)
	if err != nil {
		return row.stop(err)
	}
	defer interpreter.Close()
	err = interpreter.Run(ctx, s.source)
	if interpreter.Abandoned() || errors.Is(err, context.Canceled) {
		return err
	}
	row.takePeaks(interpreter.Machine())
	if err != nil {
		row.Stopped = err.Error()
	} else if stopped := interpreter.Stopped(); stopped != nil {
		row.Stopped = stopped.Message
	}
	return nil
}
