// Package preload runs an unchanged Linux program, and hears of every call that
// it and its children make to the allocator.
//
// A small C library, in the folder interposer, is loaded into each process. It
// gets a channel from heapsim: shared memory, with a ring for messages that
// need no answer and a mailbox for those that do. There are two ways to use it:
//
//   - To record, the process calls its own allocator, and waits only when the
//     ring is full.
//   - With an arena, the process maps that too, and waits for a [Handler] to
//     say where in it each block lies.
//
// Whatever becomes of heapsim, a process can go on alone on its own allocator.
package preload

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"syscall"
)

// ErrTerminated is the [context.Canceled] of a run that got SIGTERM before its program started.
var ErrTerminated = fmt.Errorf("terminated: %w", context.Canceled)

// Supported returns an error that says so if this is not Linux.
func Supported() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("running a program needs Linux, and this is %s; use WSL or a container, or replay a trace that was recorded there", runtime.GOOS)
	}
	return nil
}

// A Program is what to run, and who is to hear of its calls.
type Program struct {
	Path           string   // which is looked up as by a shell
	Argv           []string // its name, and then its arguments
	Alias          string   // if set, it stands for that name in a [Process.Command]
	Stdin          io.Reader
	Stdout, Stderr io.Writer // nil is /dev/null; a write never overlaps a call of a handler

	// Start is called for the first process, and after each exec. If it fails,
	// the process runs alone and [Run] returns the error in the end.
	Start func(*Process) (Handler, error)

	// ArenaSize, if not nil, gives each process an arena in place of its own
	// allocator. It is called before Start.
	ArenaSize func(*Process) uint64
	// Watched has standard output written line by line, as to a terminal, and
	// passed on before the next call.
	Watched bool
}

// A Handler hears of one process. No two calls of the handlers of one run overlap.
type Handler interface {
	// Calls takes the next calls, in an order in which no address is handed out
	// before it was given up. With an arena, it sets the Result of each. The
	// slice is valid until it returns.
	Calls([]Call)
	// Fork comes at its place among the calls, and returns the child's handler.
	// The child's arena is a copy of the parent's by now.
	Fork(child *Process) (Handler, error)
	// End comes last, and before the Start of a program that replaces this one.
	End()
}

// Result tells how the first process ended.
type Result struct {
	PID         int
	Status      int            // as a shell gives it: the exit status, or 128 plus the signal
	Ending      string         // "exit status 0", or "signal: aborted"
	Signal      syscall.Signal // that it died of, or 0
	Interrupted bool           // heapsim was told to end, and passed that on
	Notes       []string       // a sentence for each program that was not followed to its end
}
