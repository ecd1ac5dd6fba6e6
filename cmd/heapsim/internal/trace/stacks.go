package trace

import (
	"sync"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// stacks holds each distinct call stack once. Only the parser adds to it.
type stacks struct {
	mu sync.Mutex
	// list has, by StackID, the function that works a stack out. That waits until
	// someone asks, and the frames are not kept, since they are large.
	list []func() callstack.Stack
}

func (s *stacks) add(frames func() callstack.Stack) StackID {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, frames)
	return StackID(len(s.list) - 1)
}

func (s *stacks) get(id StackID) callstack.Stack {
	if id == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list[id]()
}
