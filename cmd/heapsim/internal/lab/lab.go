// Package lab tests an allocator that a student has written in C.
//
// The student's file is linked, unchanged, with the C program in the driver
// folder. One run of that program is a job: it makes a list of calls, checks
// what they return, and stops at the first that goes wrong. A job takes about a
// millisecond to start, so every question is answered by running another:
//
//	which call made the mistake?    look more often, nearer to it    check.go
//	which line wrote that byte?     make its page read-only          mistake.go
//	which calls are needed for it?  leave some out                   shrink.go
//	how fast is it?                 leave out the checks             score.go
//
// Nothing here knows how the student lays out a block. All that is said about
// overhead and holes comes from where the payloads were put (gaps.go, waste.go).
package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
)

// Options are the user's choices. What is left zero is taken from the handout.
type Options struct {
	Bits  int
	Align uint64
	Limit uint64 // of the heap
}

// An Allocator is a student's file, built and ready to run. Close it when done.
type Allocator struct {
	// Notes are what the student should know, though it is no finding.
	Notes []string

	*source
	*program
	ctx      context.Context
	err      error // see [Allocator.run]
	options  Options
	folder   string // for what is built
	resolver symbols.Resolver

	usesChecker  bool
	failsRestart bool
	patience     time.Duration
	mistakes     []*Mistake // one of each sort found so far
}

// Open builds the allocator in file. All work on it stops when ctx ends.
func Open(ctx context.Context, file string, options Options) (*Allocator, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("heapsim lab needs Linux; WSL or a container will do")
	}
	folder, err := os.MkdirTemp("", "heapsim-lab-")
	if err != nil {
		return nil, err
	}
	a := &Allocator{ctx: ctx, options: options, folder: folder, patience: firstPatience}
	if err := a.open(file); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Allocator) open(file string) (err error) {
	if a.source, err = readSource(a.ctx, file, a.folder, a.options); err != nil {
		return err
	}
	if err := a.chooseProgram(); err != nil {
		return err
	}
	if a.entry("realloc") == "" {
		a.note("%s has no realloc, so each is made as a malloc and a free", a.file)
	}
	a.tryChecker()
	return a.takeError()
}

// Close removes what was built.
func (a *Allocator) Close() { _ = os.RemoveAll(a.folder) }

// String says how the file was taken.
func (a *Allocator) String() string {
	return fmt.Sprintf("%s: %s interface, %d-bit, payloads aligned to %d bytes", a.file, a.course, a.bits, a.align)
}

func (a *Allocator) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}
