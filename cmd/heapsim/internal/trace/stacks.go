package trace

import (
	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
)

// stacks holds each distinct call stack once.
type stacks struct {
	resolver symbols.Resolver
	list     []stack // by StackID
}

// A stack is worked out when someone first asks, since most never reach a report.
type stack struct {
	frames  callstack.Stack
	resolve func() callstack.Stack // nil once frames is set
}

func newStacks(dir string) stacks {
	return stacks{resolver: symbols.Resolver{Dir: dir}, list: make([]stack, 1)}
}

func (s *stacks) add(resolve func() callstack.Stack) StackID {
	s.list = append(s.list, stack{resolve: resolve})
	return StackID(len(s.list) - 1)
}

func (s *stacks) get(id StackID) callstack.Stack {
	entry := &s.list[id]
	if entry.resolve != nil {
		*entry = stack{frames: entry.resolve()}
	}
	return entry.frames
}
