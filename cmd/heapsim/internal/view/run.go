package view

import (
	"context"
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
)

// Driver makes the calls of one run: a script, a trace or a program. It gives
// its machine to [Recorder.Watch] before the first call, and stops when ctx
// ends. With an error, the outcome is that of the calls so far, or nil if there
// is nothing to show.
type Driver func(ctx context.Context, r Recorder) (*report.Outcome, error)

// Record records the run that drive makes of the input called file. With an
// error, the recording is of the calls up to that error, or else nil.
func Record(ctx context.Context, file string, calls Range, drive Driver) (*Recording, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := newRecorder(file, calls, stop)
	outcome, err := drive(running, Recorder{r: r})
	if outcome == nil || ctx.Err() != nil {
		return nil, err
	}
	return r.finish(outcome, err)
}

// CheckLength makes a run without recording it, which is many times quicker, and
// returns [*TooManyCalls] if [Record] would. It stops as soon as it knows.
func CheckLength(ctx context.Context, file string, calls Range, drive Driver) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := newRecorder(file, calls, stop)
	if r.wanted.Last-r.wanted.First < r.wanted.MaxCalls {
		return nil
	}
	r.onlyCounts = true
	if _, err := drive(running, Recorder{r: r}); r.err != nil && !errors.Is(err, r.err) {
		return fmt.Errorf("%s: %w", file, r.err)
	} else if r.err != nil || errors.Is(err, machine.ErrLimit) {
		return err
	}
	return nil // any other error is for the recording to meet
}

// Recorder is what a [Driver] tells about its run. It is for one goroutine at a time.
type Recorder struct {
	r       *recorder
	instead func(*machine.Machine) // of recording it, for [Look]
}

// Watch records the calls of a machine that has not been used.
func (r Recorder) Watch(m *machine.Machine) {
	if r.instead != nil {
		r.instead(m)
	} else {
		r.r.watch(m)
	}
}

// StartOver says that the machine has been reset, as for an exec.
func (r Recorder) StartOver() { r.r.startOver() }

// Write takes what the run prints.
func (r Recorder) Write(text []byte) (int, error) {
	r.r.print(text)
	return len(text), nil
}

// AddSource gives the text of a file that sites name. C and C++ files need no
// such call, since they are read from disk.
func (r Recorder) AddSource(file, text string) { r.r.addSource(file, text) }

// Failures takes all the failed expects so far. The new ones belong to the latest call.
func (r Recorder) Failures(failures []report.Failure) { r.r.noteFailures(failures) }

// Ignore leaves out the calls that a function picks, which must change nothing.
func (r Recorder) Ignore(picks func(*machine.Step) bool) { r.r.ignores = picks }

// SetExplained says whether the run wants its next calls explained. The page
// explains them all, but a lesson dwells only on those.
func (r Recorder) SetExplained(on bool) { r.r.explaining = on }

// FaultAt says which line of the input is to blame for the driver's error.
func (r Recorder) FaultAt(line int) { r.r.faultLine = line }
