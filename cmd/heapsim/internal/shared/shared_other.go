//go:build !linux

package shared

import (
	"errors"
	"sync/atomic"
)

// New fails, since this is not Linux.
func New(string, uint64) (*Memory, error) { return nil, errors.ErrUnsupported }

// Close is never reached.
func (m *Memory) Close() error { return nil }

// Wait is never reached.
func Wait(*atomic.Uint32, uint32) {}

// Wake is never reached.
func Wake(*atomic.Uint32) {}
