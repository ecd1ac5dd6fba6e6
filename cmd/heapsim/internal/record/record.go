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

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// Stdio is the program's standard input, output and error. Nil is /dev/null.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// A Result tells how the program ended, and how much was recorded.
type Result struct {
	preload.Result
	Calls, Processes int
}

// Run runs argv and writes its trace to output, packed and gzipped if the name
// ends in ".gz". If it is "-", the trace takes standard output and the program
// prints to standard error. A program that fails or crashes is not an error,
// and nor is an interrupt.
func Run(ctx context.Context, output string, argv []string, stdio Stdio) (result Result, err error) {
	path, err := preload.Find(argv[0])
	if err != nil {
		return result, err
	}
	program := preload.Program{Path: path, Argv: argv, Stdin: stdio.In, Stdout: stdio.Out, Stderr: stdio.Err, Resolver: new(symbols.Resolver)}
	if output == "-" {
		program.Stdout = stdio.Err
	}
	// The program runs inside Write, so that a bad output path is found first.
	err = files.Write(output, stdio.Out, files.Recording, func(w io.Writer) (err error) {
		if !strings.HasSuffix(output, ".gz") {
			result, err = runInto(ctx, trace.NewWriter(w, false), program)
			return err
		}
		zipper, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for a level that does not exist
		if result, err = runInto(ctx, trace.NewWriter(zipper, true), program); err != nil {
			return err
		}
		return zipper.Close()
	})
	return result, err
}

func runInto(ctx context.Context, out *trace.Writer, program preload.Program) (Result, error) {
	r := newRecording(out)
	program.Start = r.start
	ran, err := preload.Run(ctx, program)
	if err != nil {
		return Result{}, err
	}
	return Result{ran, r.calls, r.processCount}, r.end(ran)
}
