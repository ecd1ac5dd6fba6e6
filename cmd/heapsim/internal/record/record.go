// Package record runs an unchanged Linux program on its own allocator, and
// writes a trace of its calls.
//
// Package preload brings the calls, in order. They are written as they come, so
// nothing grows with the length of the run but the trace, and return addresses
// become source lines while the binaries are still at hand.
package record

import (
	"context"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A Result tells how the program ended, and how much was recorded.
type Result struct {
	preload.Result
	CallCount, ProcessCount int
}

// A recording is a trace that is being written.
type recording struct {
	Result
	out       *trace.Writer
	processes map[int]*process // the latest with each PID

	// Each frame and stack is declared once, however many processes have it.
	frames map[callstack.Frame]int
	stacks map[string]trace.StackID // by their frames' numbers
}

// Run runs a program and writes its trace to output, packed and gzipped if the
// name ends in ".gz". If it is "-", the trace takes standard output and the
// program prints to standard error. A program that fails or crashes is not an
// error, and nor is an interrupt.
func Run(ctx context.Context, output string, program preload.Program) (Result, error) {
	r := &recording{processes: map[int]*process{}, frames: map[callstack.Frame]int{}, stacks: map[string]trace.StackID{}}
	stdout := program.Stdout
	if program.Start = r.start; output == "-" {
		program.Stdout = program.Stderr
	}
	// The program runs inside Write, so that a bad output path is found first.
	err := files.Write(output, stdout, files.Recording, func(w io.Writer) error {
		if !strings.HasSuffix(output, ".gz") {
			return r.run(ctx, program, trace.NewWriter(w, false))
		}
		zipper, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for a level that does not exist
		if err := r.run(ctx, program, trace.NewWriter(zipper, true)); err != nil {
			return err
		}
		return zipper.Close()
	})
	return r.Result, err
}

// run finishes the trace with how the first process ended.
func (r *recording) run(ctx context.Context, program preload.Program, out *trace.Writer) (err error) {
	r.out = out
	if r.Result.Result, err = preload.Run(ctx, program); err != nil {
		return err
	}
	if first := r.processes[r.PID]; first != nil {
		if crash, ok := preload.UnseenCrash(r.Signal); ok && !first.crashed {
			out.Crash(first.number, trace.Crash{Message: crash.CrashMessage()})
		}
		out.Ended(first.number, r.Ending)
	}
	return out.End()
}
