package replay

import (
	"cmp"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

const (
	// stackDepth is enough to see past a wrapper or two, such as xmalloc.
	stackDepth  = 4
	writtenByte = 'w'
)

var machineOps = [...]machine.Op{
	trace.Malloc: machine.Malloc, trace.Calloc: machine.Calloc, trace.Realloc: machine.Realloc,
	trace.Memalign: machine.Memalign, trace.Free: machine.Free, trace.Write: machine.Memset,
}

var families = [...]tracker.Type{trace.New: tracker.OperatorNew, trace.NewArray: tracker.OperatorNewArray}

// translateUnusual completes the machine's call for a realloc or a bad pointer.
func (p *Player) translateUnusual(c *trace.Call) {
	call := &p.Call
	switch call.PtrName = ""; c.Pointer {
	case trace.Interior:
		call.Ptr = call.Ptr.Add(int64(c.Offset))
	case trace.Wild:
		call.Ptr = tracker.Outside(heap.Addr(c.Address))
		call.PtrName = call.Ptr.String()
	}
	// The program's realloc(p, 0) freed. A bare dlmalloc would shrink p, and
	// anyone would allocate if p has become NULL.
	if c.Op == trace.Realloc && c.Size == 0 && c.Pointer != trace.Null && (!p.Machine.Checks(machine.Realloc) || call.Ptr.IsNull()) {
		call.Op = machine.Free
	}
}

// siteOf falls back on the trace's own line, which takes no memory.
func (p *Player) siteOf(stack trace.StackID, line int) tracker.SiteID {
	if stack == 0 {
		return tracker.Line(line)
	}
	p.sites = append(p.sites, make([]tracker.SiteID, max(0, int(stack)+1-len(p.sites)))...)
	p.sites[stack] = p.Machine.Tracker.Site(Frames(p.source.Stack(stack), cmp.Or(p.Machine.Settings.StackDepth, stackDepth))...)
	return p.sites[stack]
}

// Frames returns up to depth frames of a stack from the user's own outwards, without
// the runtime's frames that start a program or a thread.
func Frames(stack callstack.Stack, depth int) tracker.Site {
	stack = stack[stack.User():]
	for len(stack) > 1 && (stack[len(stack)-1].InRuntime() || stack[len(stack)-1].Function == "_start") {
		stack = stack[:len(stack)-1]
	}
	site := make(tracker.Site, min(len(stack), depth))
	for i, f := range stack[:len(site)] {
		if site[i] = (tracker.Frame{File: f.File, Line: f.Line, Function: f.Function}); f.File == "" {
			site[i].File = f.Place()
		}
	}
	return site
}
