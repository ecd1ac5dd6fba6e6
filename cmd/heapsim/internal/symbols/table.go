package symbols

import (
	"path"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// A frame from a running program is an object's number and an offset, in one
// word, as in the unwinder's stack.h.
const offsetBits = 40

// OwnLibrary is the name of the library that heapsim preloads.
const OwnLibrary = "heapsim-interposer.so"

// A Table turns the frames that a running program sends into stacks. Tables can
// share a resolver, but then only one of them may be in use at a time.
type Table struct {
	resolver *Resolver
	objects  map[uint32]loaded
	frames   map[uint64]callstack.Stack
}

type loaded struct {
	path   string
	object *object // nil if it cannot be read
}

// NewTable returns a table that knows no objects yet.
func NewTable(resolver *Resolver) *Table {
	return &Table{resolver: resolver, objects: map[uint32]loaded{}, frames: map[uint64]callstack.Stack{}}
}

// AddObject notes which file a number stands for, and opens it.
func (t *Table) AddObject(number uint32, path string) {
	t.objects[number] = loaded{path, t.resolver.open(path)}
}

// Frame returns what one return address stands for: nothing if it is in
// heapsim's own library, and several frames if calls were inlined. The result
// must not be changed.
func (t *Table) Frame(frame uint64) callstack.Stack {
	stack, known := t.frames[frame]
	if known {
		return stack
	}
	in := t.objects[uint32(frame>>offsetBits)]
	at := callstack.Frame{Object: in.path, Offset: frame % (1 << offsetBits)}
	// The kernel adds " (deleted)" if another run has just built the library too.
	if !strings.HasPrefix(path.Base(in.path), OwnLibrary) {
		address := at.Offset
		if in.object != nil {
			address += in.object.base
		}
		stack = t.resolver.frames(in.object, address, at)
	}
	t.frames[frame] = stack
	return stack
}

// IsOwn reports whether a return address lies in the user's code.
func (t *Table) IsOwn(frame uint64) bool {
	return slices.ContainsFunc(t.Frame(frame), callstack.Frame.IsOwn)
}

// Stack returns a stack as far as main. The rest is the same in every program.
func (t *Table) Stack(frames []uint64) (stack callstack.Stack) {
	for _, frame := range frames {
		stack = append(stack, t.Frame(frame)...)
		if len(stack) > 0 && stack[len(stack)-1].Function == "main" {
			break
		}
	}
	return stack
}
