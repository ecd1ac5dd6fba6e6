package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"
)

const (
	stepsBetweenChecks = 256
	watchInterval      = 20 * time.Millisecond
	// patience is how long a cancelled script gets to reach its next step.
	patience = 250 * time.Millisecond
	// longestStall tells a busy process from one that was suspended.
	longestStall = 10 * time.Second
	// largestStack is reached only by values or expressions that nest hundreds
	// of thousands deep. Go would end the process at 1 GB.
	largestStack = 200 << 20
)

// cancelled is the error of a script that a limit or an interrupt ended.
type cancelled struct {
	reason error
	at     error // the interpreter's error, which knows the line
}

func (c *cancelled) Error() string   { return c.reason.Error() }
func (c *cancelled) Unwrap() []error { return []error{c.reason, c.at} }

// supervise runs work under the limits. Steps and depth are counted by the
// interpreter, so they give the same answer on every run. Time and memory are
// watched from outside, since a single step can use any amount of either.
func (in *Interpreter) supervise(ctx context.Context, work func() error) error {
	limits, thread := in.config.Limits, in.thread
	var reason atomic.Pointer[error]
	cancel := func(err error) {
		reason.CompareAndSwap(nil, &err)
		thread.Cancel("")
	}
	thread.SetMaxExecutionSteps(1)
	thread.OnMaxSteps = func(*starlark.Thread) {
		if thread.Steps > limits.Steps {
			cancel(limits.tooManySteps())
		} else if uint64(thread.CallStackDepth()) > limits.Depth+1 {
			cancel(limits.tooDeep())
		}
		thread.SetMaxExecutionSteps(thread.Steps + stepsBetweenChecks)
	}

	done := make(chan error, 1)
	go func() {
		defer func() {
			// Starlark's library panics when asked for a slice beyond all measure.
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the interpreter gave up: %v", cause)
			}
		}()
		done <- work()
	}()

	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var running, sinceCancel time.Duration
	for last := time.Now(); ; {
		select {
		case err := <-done:
			if why := reason.Load(); why != nil && err != nil {
				return &cancelled{*why, err}
			}
			return err
		case <-ticker.C:
		}
		elapsed := time.Since(last)
		last = last.Add(elapsed)
		if !in.out.waiting.Load() && elapsed < longestStall {
			running += elapsed
		}
		if why := reason.Load(); why == nil {
			if err := in.overLimit(ctx, running); err != nil {
				cancel(err)
			}
		} else if sinceCancel += min(elapsed, patience/2); sinceCancel >= patience && !in.out.waiting.Load() {
			in.abandoned = true
			return &Error{File: in.file, Cause: (*why).Error(), err: *why}
		}
	}
}

func (in *Interpreter) overLimit(ctx context.Context, running time.Duration) error {
	limits := in.config.Limits
	switch objects, stacks := memoryInUse(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case running > limits.Time:
		return limits.tooSlow()
	case stacks > largestStack:
		return errors.New("values or expressions nest too deeply")
	case objects-min(objects, in.memoryBefore) > limits.Memory:
		return limits.tooMuchMemory()
	}
	return nil
}

// memoryInUse counts garbage too, since that is what the host has to hold.
func memoryInUse() (objects, stacks uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}

// clockedWriter notes when the script is waiting for its reader, such as a
// pager. That time is not the script's.
type clockedWriter struct {
	w       io.Writer
	waiting atomic.Bool
}

func (c *clockedWriter) Write(text []byte) (int, error) {
	c.waiting.Store(true)
	defer c.waiting.Store(false)
	return c.w.Write(text)
}
