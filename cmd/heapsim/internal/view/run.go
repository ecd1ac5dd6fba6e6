package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// Driver makes the calls of one run: a script, a trace or a program. It gives
// its machine to [Recorder.Watch] before the first call, and stops when ctx
// ends. With an error, the outcome is that of the calls so far, or nil if there
// is nothing to show.
type Driver func(ctx context.Context, r *Recorder) (*report.Outcome, error)

// Range says which calls to record. The zero value is all of them.
type Range struct {
	First, Last int // from 1, and both included
	MaxCalls    int // a run with more in the range is refused
}

// DefaultMaxCalls makes a page of 10 to 30 MB.
const DefaultMaxCalls = 100_000

func (r Range) withDefaults() Range {
	return Range{max(1, r.First), cmp.Or(r.Last, math.MaxInt), cmp.Or(r.MaxCalls, DefaultMaxCalls)}
}

func (r Range) has(call int) bool { return r.First <= call && call <= r.Last }

// TooManyCalls is the error for a run that has more calls than a page may.
type TooManyCalls struct{ Range Range }

func (e *TooManyCalls) Error() string {
	return fmt.Sprintf("more than %s are too many for one page", words.Count(e.Range.MaxCalls, "call"))
}

func (e *TooManyCalls) Unwrap() error { return machine.ErrLimit }

// NoSuchCall is the error for a call that is asked for, but is past the run's last.
func NoSuchCall(file string, call, last int) error {
	return fmt.Errorf("%s: there is no call %d; the run has %s", file, call, words.Count(last, "call"))
}

// Record records the run that drive makes of the input called file. With an
// error, the recording is of the calls up to that error, or else nil.
func Record(ctx context.Context, file string, calls Range, drive Driver) (*Recording, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := newRecorder(file, calls.withDefaults())
	r.start, r.afterCall, r.stop = r.startRecording, r.record, stop
	outcome, err := drive(running, r)
	if outcome == nil || ctx.Err() != nil {
		return nil, err
	}
	return r.finish(outcome, err)
}

// Look runs drive without recording, which is many times quicker. It gives
// start the unused machine, and afterCall each call with its number on a page.
func Look(ctx context.Context, drive Driver, start func(*machine.Machine), afterCall func(int, *machine.Step)) (*report.Outcome, error) {
	r := newRecorder("", Range{First: math.MaxInt})
	r.afterCall = afterCall
	r.start = func(m *machine.Machine) {
		m.Eventless = true
		start(m)
	}
	return drive(ctx, r)
}

// CheckLength looks at a run, and returns [*TooManyCalls] if [Record] would. It
// stops as soon as it knows.
func CheckLength(ctx context.Context, file string, calls Range, drive Driver) error {
	if calls = calls.withDefaults(); calls.Last-calls.First < calls.MaxCalls {
		return nil
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tooMany := &TooManyCalls{calls}
	_, err := Look(running, drive, func(*machine.Machine) {}, func(number int, _ *machine.Step) {
		if number-calls.First == calls.MaxCalls {
			stop(tooMany)
		}
	})
	if errors.Is(context.Cause(running), tooMany) && !errors.Is(err, tooMany) { // else the driver has said where
		return fmt.Errorf("%s: %w", file, tooMany)
	} else if errors.Is(err, machine.ErrLimit) {
		return err
	}
	return nil // any other error is for the recording to meet
}
