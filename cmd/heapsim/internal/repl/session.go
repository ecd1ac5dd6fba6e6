package repl

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// file is what findings and errors call the session's script.
const file = "repl"

// session is the kept inputs, and an interpreter that has run just those.
type session struct {
	*script.Interpreter
	config   script.Config
	builtins starlark.StringDict

	kept  []string
	fixed int // how many of them came from the flags, and cannot be undone
	lines int
}

// newSession makes the flags its first input, so that a saved script has them.
func newSession(config script.Config) (*session, error) {
	s := &session{config: config}
	s.config.Flags = nil
	if err := s.restore(); err != nil {
		return nil, err
	}
	s.builtins = s.Names()
	if len(config.Flags) > 0 {
		input := script.HeapCall(config.Flags)
		if fault, ok := errors.AsType[*script.Error](s.Redo(input)); ok {
			s.close()
			return nil, errors.New(strings.TrimPrefix(fault.Cause, "heap: "))
		}
		s.keep(input)
		s.fixed = 1
	}
	return s, nil
}

func (s *session) keep(input string) {
	s.kept = append(s.kept, input)
	s.lines += strings.Count(input, "\n") + 1
}

// restore runs the kept inputs on a fresh interpreter.
func (s *session) restore() (err error) {
	s.close() // first, since a capped process has no room for two arenas
	if s.Interpreter, err = script.New(file, s.config); err != nil {
		return err
	}
	runtime.GC() // or what a failed input made would count against the next one's limit

	inputs := s.kept
	s.kept, s.lines = nil, 0
	for _, input := range inputs {
		if err := s.Redo(input); err != nil {
			lost := fmt.Errorf("%w\nThese lines could not be run again, and are dropped:\n%s", err, strings.Join(inputs[len(s.kept):], "\n"))
			return errors.Join(lost, s.restore())
		}
		s.keep(input)
	}
	return nil
}

func (s *session) close() {
	if s.Interpreter != nil {
		_ = s.Close() // the only error is that the arena stays mapped
	}
}

// undo takes back the last few inputs that changed anything, and returns them.
// Those after them that only looked go too.
func (s *session) undo(count int) (undone []string, err error) {
	end := len(s.kept)
	for i := end - 1; i >= s.fixed && len(undone) < count; i-- {
		if !isReadOnly(s.kept[i]) {
			undone, end = append(undone, s.kept[i]), i
		}
	}
	if len(undone) == 0 {
		return nil, errors.New("there is nothing to undo")
	}
	s.kept = s.kept[:end]
	return undone, s.restore()
}

var readOnlyFunctions = strings.Fields(`dump bins hexdump whatis stats leaks mallinfo malloc_usable_size
	malloc_footprint malloc_max_footprint print hex len str type dir`)

// isReadOnly reports whether an input assigns nothing, and calls only what looks.
func isReadOnly(input string) bool {
	parsed, err := script.Dialect.Parse(file, input, 0)
	if err != nil {
		return false
	}
	readOnly := true
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ExprStmt:
		case syntax.Stmt:
			readOnly = false
		case *syntax.CallExpr:
			name, named := node.Fn.(*syntax.Ident)
			readOnly = readOnly && named && slices.Contains(readOnlyFunctions, name.Name)
		}
		return readOnly
	})
	return readOnly
}
