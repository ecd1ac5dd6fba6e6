package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// file is what findings and errors call the session's script.
const file = "repl"

// session is the kept pieces, and an interpreter that has run just those.
type session struct {
	*script.Interpreter
	config   script.Config
	out      *valve
	builtins starlark.StringDict

	kept  []string
	fixed int // how many of them came from the flags, and cannot be undone
	lines int
	calls int // of the machine, by the latest piece
}

// newSession makes the flags its first piece, so that a saved script has them.
func newSession(config script.Config) (*session, error) {
	s := &session{config: config}
	s.config.Flags = nil
	s.config.OnMachine = func(m *machine.Machine) { m.Watch(func(*machine.Step) { s.calls++ }) }
	if err := s.restore(); err != nil {
		return nil, err
	}
	s.builtins = s.Names()
	if len(config.Flags) > 0 {
		piece := heapCall(config.Flags)
		if fault, ok := errors.AsType[*script.Error](s.Redo(piece)); ok {
			s.close()
			return nil, errors.New(strings.TrimPrefix(fault.Cause, "heap: "))
		}
		s.keep(piece)
		s.fixed = 1
	}
	return s, nil
}

// try runs a piece. The caller must then either keep it or restore the session.
func (s *session) try(ctx context.Context, piece string) (starlark.Value, error) {
	s.calls = 0
	value, err := s.Eval(ctx, piece)
	if s.Abandoned() {
		s.out.lead(io.Discard) // the piece is still running
	}
	return value, err
}

// acted reports whether the latest piece got as far as using the heap.
func (s *session) acted() bool { return s.Abandoned() || s.calls > 0 }

func (s *session) keep(piece string) {
	s.kept = append(s.kept, piece)
	s.lines += strings.Count(piece, "\n") + 1
}

// restore runs the kept pieces on a fresh interpreter, with its output muted.
func (s *session) restore() error {
	config, out := s.config, &valve{w: io.Discard}
	config.Out = out
	s.close() // first, since a capped process has no room for two arenas
	fresh, err := script.New(file, config)
	if s.Interpreter, s.out = fresh, out; err != nil {
		return err
	}
	runtime.GC() // or what a failed piece made would count against the next one's limit

	pieces := s.kept
	s.kept, s.lines = nil, 0
	for _, piece := range pieces {
		if err := s.Redo(piece); err != nil {
			lost := fmt.Errorf("%w\nThese lines could not be run again, and are dropped:\n%s", err, strings.Join(pieces[len(s.kept):], "\n"))
			return errors.Join(lost, s.restore())
		}
		s.keep(piece)
	}
	out.lead(s.config.Out)
	return nil
}

func (s *session) close() {
	if s.Interpreter != nil {
		_ = s.Close() // an arena that stays mapped does no harm
	}
}

// undo takes back the last few pieces that changed anything, and returns them.
// Those after them that only looked go too.
func (s *session) undo(count int) (undone []string, err error) {
	end := len(s.kept)
	for i := end - 1; i >= s.fixed && len(undone) < count; i-- {
		if !onlyLooks(s.kept[i]) {
			undone, end = append(undone, s.kept[i]), i
		}
	}
	if len(undone) == 0 {
		return nil, errors.New("there is nothing to undo")
	}
	s.kept = s.kept[:end]
	return undone, s.restore()
}

var lookingFunctions = strings.Fields(`dump bins hexdump whatis stats leaks mallinfo malloc_usable_size
	malloc_footprint malloc_max_footprint print hex len str type dir`)

// onlyLooks reports whether a piece assigns nothing, and calls only what looks.
func onlyLooks(piece string) bool {
	parsed, err := script.Dialect.Parse(file, piece, 0)
	if err != nil {
		return false
	}
	looks := true
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ExprStmt:
		case syntax.Stmt:
			looks = false
		case *syntax.CallExpr:
			name, named := node.Fn.(*syntax.Ident)
			looks = looks && named && slices.Contains(lookingFunctions, name.Name)
		}
		return looks
	})
	return looks
}

// valve is a writer that can be led elsewhere while another goroutine uses it.
type valve struct {
	mu sync.Mutex
	w  io.Writer
}

func (v *valve) Write(text []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.w.Write(text)
}

func (v *valve) lead(w io.Writer) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.w = w
}
