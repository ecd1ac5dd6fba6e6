//go:build !linux

package preload

import (
	"context"
	"syscall"
)

// Run fails, since this is not Linux.
func Run(context.Context, Program) (Result, error) { return Result{}, Supported() }

// Inspect is never reached.
func (p *Process) Inspect(func(roots []uint64)) error { return Supported() }

// SignalName is never reached.
func SignalName(signal syscall.Signal) string { return signal.String() }
