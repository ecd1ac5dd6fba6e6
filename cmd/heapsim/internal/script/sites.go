package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/tracker"
)

type position struct{ line, column int32 }

// callSite is what the source says about one call of a builtin.
type callSite struct {
	line          int
	target        string // what the result is assigned to
	firstArgument string
	unused        bool           // the result is dropped, so the call is there to print
	id            tracker.SiteID // 0 until the first call, and always if callers are kept too
}

func (in *Interpreter) siteAt(at syntax.Position) *callSite {
	key := position{at.Line, at.Col}
	site := in.calls[key]
	if site == nil {
		site = &callSite{line: int(at.Line)}
		in.calls[key] = site
	}
	return site
}

// siteID returns the tracker's site for the builtin that is running.
func (in *Interpreter) siteID(site *callSite) tracker.SiteID {
	depth, id := max(1, in.machine.Settings.StackDepth), tracker.Line(site.line)
	if stack := in.stack(depth); len(stack) != 1 || stack[0].Function != "" {
		id = in.machine.Tracker.Site(stack...)
	}
	if depth == 1 { // else the callers may differ the next time
		site.id = id
	}
	return id
}

// stack returns up to depth of the script's frames, innermost first.
func (in *Interpreter) stack(depth int) (site tracker.Site) {
	for i := 0; i < in.thread.CallStackDepth() && len(site) < depth; i++ {
		site = in.appendFrame(site, in.thread.CallFrame(i))
	}
	return site
}

// appendFrame leaves out the frames of builtins.
func (in *Interpreter) appendFrame(site tracker.Site, frame starlark.CallFrame) tracker.Site {
	if frame.Pos.Line == 0 {
		return site
	}
	if frame.Name == "<toplevel>" {
		frame.Name = ""
	}
	return append(site, tracker.Frame{File: in.file, Line: int(frame.Pos.Line), Function: frame.Name})
}
