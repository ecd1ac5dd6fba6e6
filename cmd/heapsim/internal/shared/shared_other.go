//go:build !linux

package shared

import "errors"

// New fails, since this is not Linux.
func New(string, uint64) (*Memory, error) { return nil, errors.ErrUnsupported }

// Close is never reached.
func (m *Memory) Close() error { return nil }

// Discard is never reached.
func Discard([]byte) error { return errors.ErrUnsupported }

// Largest is never reached.
func Largest() uint64 { return 0 }
