package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"time"

	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

const (
	stepsBetweenChecks = 256
	// Memory is measured when this much time has passed, or this much is reserved.
	timeBetweenMeasures  = 2 * time.Millisecond
	bytesBetweenMeasures = 1 << 20

	watchInterval = 20 * time.Millisecond
	// watchesBeforeAbandoning is how long a cancelled script gets to reach its next step.
	watchesBeforeAbandoning = 12
)

// supervise runs work under the limits. The script checks them itself between
// steps, since in WebAssembly no other goroutine runs meanwhile. Elsewhere, this
// goroutine can also abandon a script that is stuck in one long operation.
func (in *Interpreter) supervise(ctx context.Context, work func() error) error {
	limits := in.config.Limits
	in.cancelled.Store(nil)
	in.clock.restart(in.config.Out)
	checkTime := func() (running time.Duration) {
		if running = in.clock.read(); running > limits.Time {
			in.cancel(limits.tooSlow())
		} else if ctx.Err() != nil {
			in.cancel(interruption(ctx))
		}
		return running
	}
	var nextMeasure time.Duration
	in.thread.SetMaxExecutionSteps(1)
	in.thread.OnMaxSteps = func(thread *starlark.Thread) {
		if thread.Steps > limits.Steps {
			in.cancel(limits.tooManySteps())
		} else if uint64(thread.CallStackDepth()) > limits.Depth+1 {
			in.cancel(limits.tooDeep())
		} else if running := checkTime(); running >= nextMeasure {
			nextMeasure = running + timeBetweenMeasures
			in.checkMemory(0)
		}
		thread.SetMaxExecutionSteps(thread.Steps + stepsBetweenChecks)
	}

	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the interpreter gave up: %v", cause)
			}
		}()
		done <- work()
	}()

	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for watches, watched := 0, time.Duration(0); watches < watchesBeforeAbandoning; {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		// A watch counts only if the clock ran, so a script that waits to print is not abandoned.
		if running := checkTime(); in.cancelled.Load() != nil && running > watched+watchInterval/2 {
			watches, watched = watches+1, running
		}
	}
	in.abandoned = true
	in.clock.restart(io.Discard) // the script is still running, and may yet print
	reason := *in.cancelled.Load()
	return &Error{File: in.file, Cause: reason.Error(), err: reason}
}

// interruption returns why ctx has ended. A cause that matches [machine.ErrLimit] is
// reported like the script's own limits, at the loop's line.
func interruption(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, machine.ErrLimit) {
		return cause
	}
	return ctx.Err()
}

// cancel ends the script at its next step. The first reason is the one reported.
func (in *Interpreter) cancel(reason error) {
	in.cancelled.CompareAndSwap(nil, &reason)
	in.thread.Cancel("")
}

// reserve comes before a value of so many bytes is made. It returns an error
// if the script is cancelled, for want of that memory or for any other reason.
func (in *Interpreter) reserve(bytes float64) error {
	if in.reserved += bytes; in.reserved > bytesBetweenMeasures {
		in.checkMemory(bytes)
	}
	if reason := in.cancelled.Load(); reason != nil {
		return *reason
	}
	return nil
}

// checkMemory cancels the script unless it has room for so many bytes more.
func (in *Interpreter) checkMemory(bytes float64) {
	in.reserved = 0
	limit := float64(in.config.Limits.Memory)
	fits := func() bool {
		inUse := memoryInUse()
		in.memoryBefore = min(in.memoryBefore, inUse) // some of that was garbage
		return float64(inUse-in.memoryBefore)+bytes <= limit
	}
	if fits() {
		return
	}
	isLarge := bytes > limit/8
	if isLarge && bytes <= limit { // for small values, collecting again and again would only put off the end
		if runtime.GC(); fits() {
			return
		}
	}
	in.cancel(in.config.Limits.tooMuchMemory(isLarge))
}

// memoryInUse counts garbage too, since that is what the host has to hold.
func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
