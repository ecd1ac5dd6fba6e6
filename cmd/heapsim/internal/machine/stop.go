package machine

import (
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// The reasons for which a run ends early.

// ErrLimit matches the reason for ending a run that has passed a limit, whether
// the limit is its driver's or a watcher's.
var ErrLimit = errors.New("a limit")

// Stop is the error of a run that cannot go on. It is a result, not bad input.
type Stop struct{ Cause error }

func (s *Stop) Error() string {
	if errors.Is(s.Cause, tracker.ErrStopped) {
		return fmt.Sprintf("%v, as --stop-at asked", s.Cause)
	}
	return fmt.Sprintf("the heap is too damaged to go on: %v", s.Cause)
}

func stopFor(call *Call, err error) error {
	if _, isMistake := err.(*tracker.Error); isMistake && !call.Op.Allocates() { //nolint:errorlint // a loop may make millions
		return nil
	}
	if errors.Is(err, ErrOnlyDlmalloc) || errors.Is(err, heap.ErrHostMemory) {
		return err
	}
	if errors.Is(err, tracker.ErrStopped) || call.Op.Allocates() && errors.Is(err, heap.ErrCorrupt) {
		return &Stop{err}
	}
	return nil
}
