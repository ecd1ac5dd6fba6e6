package system

import (
	"errors"
	"fmt"
)

// The errors that package heap documents.
var (
	ErrOutOfMemory = errors.New("out of memory")
	ErrHostMemory  = fmt.Errorf("%w on the real machine", ErrOutOfMemory)
	ErrUnmapped    = errors.New("unmapped memory")
	ErrClosed      = errors.New("the heap is closed")
)

// OutOfMemory returns the error for a request that the system has just refused.
func (s *System) OutOfMemory() error {
	if s.hostError != nil {
		return fmt.Errorf("%w: %w", ErrHostMemory, s.hostError)
	}
	return ErrOutOfMemory
}
