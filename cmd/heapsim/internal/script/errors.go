package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/tracker"
)

// framesShown bounds the callers in an error, which recursion makes endless.
const framesShown = 8

// Error is a fault in a script. Its first line reads "file:line: cause".
type Error struct {
	File    string
	Line    int // 0 if no one line is to blame
	Cause   string
	Hint    string
	Callers tracker.Site

	err error
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%v: %s", tracker.Frame{File: e.File, Line: e.Line}, e.Cause)
	for _, caller := range e.Callers {
		text += fmt.Sprintf("\n  called from %v", caller)
	}
	if e.Hint != "" {
		text += "\n  hint: " + e.Hint
	}
	return text
}

func (e *Error) Unwrap() error { return e.err }

var uninitialized = regexp.MustCompile(`^internal error: predeclared variable (\S+) is uninitialized`)

// located turns any of Starlark's errors into an [*Error].
func (in *Interpreter) located(err error) error {
	if err == nil {
		return nil
	}
	e := &Error{File: in.file, Cause: uninitialized.ReplaceAllString(err.Error(), "undefined: $1"), err: err}
	if parse, ok := errors.AsType[syntax.Error](err); ok {
		e.Line, e.Cause = int(parse.Pos.Line), parse.Msg
		if parse.Pos.Col == 1 && (strings.HasPrefix(e.Cause, "got newline") || e.Line > len(in.lines)) {
			e.Line = max(1, e.Line-1) // the parser has already stepped past the line's end
		}
	} else if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		first := slices.MinFunc(list, func(a, b resolve.Error) int { return int(a.Pos.Line - b.Pos.Line) })
		e.Line, e.Cause = int(first.Pos.Line), first.Msg
	} else if stack := in.stackOf(err); len(stack) > 0 {
		e.Line, e.Callers = stack[0].Line, stack[1:]
	}
	if reason := in.cancelled.Load(); reason != nil {
		in.blameLimit(e, *reason)
	} else {
		e.Hint = hintFor(in.SourceLine(in.file, e.Line), e.Cause)
	}
	return e
}

// blameLimit gives e the reason why the script was cancelled. If a loop ran into
// a limit, that loop's line says more than the one that happened to be running.
func (in *Interpreter) blameLimit(e *Error, reason error) {
	e.Cause, e.err = reason.Error(), reason
	own, isOwn := errors.AsType[*limitError](reason)
	if loop := in.longLoop(); loop != nil && errors.Is(reason, machine.ErrLimit) && (!isOwn || own.gradual) {
		e.Line, e.Callers = loop.line, nil
		if loop.isWhile {
			e.Cause = "this loop seems endless: " + e.Cause
		}
	}
}

// stackOf returns where a running script met an error.
func (in *Interpreter) stackOf(err error) (site tracker.Site) {
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range slices.Backward(failure.CallStack) {
			if site = slices.Compact(in.appendFrame(site, frame)); len(site) == framesShown {
				break
			}
		}
	}
	return site
}
