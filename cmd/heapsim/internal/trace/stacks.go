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
	list []appendFrames
}

// An appendFrames is called with the lock held.
type appendFrames func(to callstack.Stack) callstack.Stack

func (s *stacks) add(frames appendFrames) StackID {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, frames)
	return StackID(len(s.list) - 1)
}

// get appends the frames of a stack to a buffer.
func (s *stacks) get(id StackID, buffer callstack.Stack) callstack.Stack {
	if id == 0 {
		return buffer
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list[id](buffer)
}
