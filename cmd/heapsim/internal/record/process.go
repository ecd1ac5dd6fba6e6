package record

import (
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A process writes the calls of one program in one address space.
type process struct {
	*recording
	live    *preload.Process
	number  int
	crashed bool

	stackIDs []trace.StackID  // by the process's own numbers; 0 until needed
	places   map[uint64]place // by its return addresses
}

func (r *recording) start(live *preload.Process) (preload.Handler, error) {
	if live.Previous == nil {
		return r.declare(live, 0), nil
	}
	p := r.follow(live, r.processes[live.PID].number)
	r.out.Exec(p.number, live.Command)
	return p, nil
}

func (p *process) Fork(child *preload.Process) (preload.Handler, error) {
	return p.declare(child, p.number), nil
}

func (r *recording) declare(live *preload.Process, parent int) *process {
	r.ProcessCount = r.out.Process(live.PID, parent, live.Command)
	return r.follow(live, r.ProcessCount)
}

func (r *recording) follow(live *preload.Process, number int) *process {
	r.processes[live.PID] = &process{recording: r, live: live, number: number, places: map[uint64]place{}}
	return r.processes[live.PID]
}

// ops is 0 for the messages that a trace leaves out.
var ops = [1 << 8]trace.Op{
	preload.Malloc: trace.Malloc, preload.Calloc: trace.Calloc, preload.Memalign: trace.Memalign,
	preload.Realloc: trace.Realloc, preload.UnfinishedRealloc: trace.Realloc, preload.Free: trace.Free,
}

// Calls trusts no field to be in range, since a wild write may have reached the ring.
func (p *process) Calls(calls []preload.Call) {
	p.out.In(p.number)
	for i := range calls {
		if c := &calls[i]; ops[c.Op] != 0 {
			p.CallCount++
			p.out.Call(&trace.RecordedCall{
				Op: ops[c.Op], Family: min(c.Family, trace.NewArray), Unfinished: c.Op == preload.UnfinishedRealloc, Stack: p.stackID(c.Stack),
				Argument: c.Arg, Size: c.Size, Result: c.Result,
			})
		} else if c.Op == preload.Crash {
			p.crash(c)
		}
	}
}

// End frees what the C library keeps for itself, so that it is not taken for a leak.
func (p *process) End() {
	for _, block := range p.live.Kept() {
		p.Calls([]preload.Call{{Op: preload.Free, Arg: block}})
	}
	p.stackIDs, p.places = nil, nil
}
