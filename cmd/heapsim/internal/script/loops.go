package script

import (
	"slices"

	"go.starlark.net/starlark"
)

// loop stands for a for or while statement, which runs as the body of
// "for $_ in loop". That goes round once, and tells when the statement starts
// and when it is left, even by a return.
type loop struct {
	starlark.NoneType
	in      *Interpreter
	line    int
	isWhile bool
}

// runningLoop is one run of a loop.
type runningLoop struct {
	*loop
	firstStep uint64
	entered   bool
}

func (l *loop) Iterate() starlark.Iterator {
	run := &runningLoop{loop: l, firstStep: l.in.thread.Steps}
	l.in.loops = append(l.in.loops, run)
	return run
}

func (r *runningLoop) Next(value *starlark.Value) bool {
	*value, r.entered = starlark.None, !r.entered
	return r.entered
}

func (r *runningLoop) Done() {
	if in := r.in; in.cancelled.Load() == nil { // else the error needs to know what was running
		in.loops = in.loops[:len(in.loops)-1]
	}
}

// longLoop returns the innermost running loop that has had most of the script's
// steps, or nil. A loop inside it has ended before, and would have again.
func (in *Interpreter) longLoop() *loop {
	for _, run := range slices.Backward(in.loops) {
		if run.firstStep < in.thread.Steps/2 {
			return run.loop
		}
	}
	return nil
}
