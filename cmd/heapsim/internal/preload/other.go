//go:build !linux

package preload

import (
	"context"
	"io/fs"
	"iter"
	"syscall"
)

// Run fails, since this is not Linux.
func Run(context.Context, Program) (Result, error) { return Result{}, Supported() }

// Inspect is never reached.
func (p *Process) Inspect(func(roots iter.Seq[uint64])) error { return Supported() }

// SignalName is never reached.
func SignalName(signal syscall.Signal) string { return signal.String() }

func changesIdentity(fs.FileInfo) bool { return false }
