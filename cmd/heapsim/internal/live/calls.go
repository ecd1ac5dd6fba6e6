package live

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// serve makes a call on the machine, and returns its result as the program is to see it.
func (p *process) serve(c *preload.Call) uint64 {
	site := p.siteOf(c.Stack)
	p.call = machine.Call{Site: site.id, Family: types[c.Family], Size: c.Size}
	call := &p.call
	switch c.Op {
	case preload.Malloc:
		call.Op = machine.Malloc
	case preload.Calloc:
		call.Op, call.Count = machine.Calloc, c.Arg
	case preload.Realloc:
		call.Op, call.Ptr = machine.Realloc, p.pointer(c.Arg)
	case preload.Memalign:
		call.Op, call.Align = machine.Memalign, c.Arg
	case preload.Free, preload.FilledFree:
		call.Op, call.Ptr, call.Size = machine.Free, p.pointer(c.Arg), 0
	case preload.UsableSize:
		call.Op, call.Ptr = machine.UsableSize, p.pointer(c.Arg)
	case preload.Trim:
		call.Op = machine.Trim
	case preload.Mallopt:
		call.Op, call.Param, call.Value = machine.Mallopt, heap.Param(int64(c.Arg)), int64(c.Size)
	default:
		return 0
	}
	if p.machine.Watched() {
		site.label(call)
		if p.run.ctx.Err() != nil { // as when a page is full
			p.stopFor(context.Cause(p.run.ctx))
			return 0
		}
	}

	if err := p.machine.Do(call, &p.result); err != nil {
		p.stopFor(err)
	}
	if p.begun = p.begun || !site.loading; !p.begun {
		p.ownSince = p.machine.Tracker.Mark()
	}
	if p.result.Ptr.IsNull() {
		return p.result.Number
	}
	switch c.Op {
	case preload.Calloc:
		p.restock(c.Arg * c.Size)
	case preload.Malloc, preload.Realloc:
		p.restock(c.Size)
	}
	return p.Base + uint64(p.result.Ptr.Addr())
}

var types = [1 << 8]tracker.Type{trace.New: tracker.OperatorNew, trace.NewArray: tracker.OperatorNewArray}

// A site is what one of the process's stacks stands for.
type site struct {
	known   bool
	id      tracker.SiteID
	line    int
	loading bool   // it is in an installed library that the loader is starting
	through string // the library function that the user's line called, if not the allocator itself
}

func (p *process) siteOf(number uint32) *site {
	if uint64(number) < uint64(len(p.sites)) && p.sites[number].known {
		return &p.sites[number]
	}
	stack := p.Stack(number)
	if len(stack) == 0 {
		return new(site)
	}
	frames := replay.Frames(stack, p.machine.Settings.StackDepth)
	s := site{known: true, line: frames.Top().Line}
	s.id = p.machine.Tracker.Site(frames...)
	if user := stack.User(); user > 0 {
		s.through = stack[user-1].Function
	}
	s.loading = !p.begun && strings.HasPrefix(path.Base(stack[len(stack)-1].Object), "ld-") && !slices.ContainsFunc(stack, callstack.Frame.IsOwn)
	for len(p.sites) <= int(number) {
		p.sites = append(p.sites, site{})
	}
	p.sites[number] = s
	return &p.sites[number]
}

// label has a call shown as the program made it, such as "strdup: malloc(6)".
func (s *site) label(call *machine.Call) {
	call.Line, call.Func = s.line, call.Op.String()
	if call.Family != 0 {
		if call.Func = call.Family.String(); call.Op == machine.Free {
			call.Func = strings.Replace(call.Func, "new", "delete", 1)
		}
	}
	if s.through != "" {
		call.Func = s.through + ": " + call.Func
	}
}
