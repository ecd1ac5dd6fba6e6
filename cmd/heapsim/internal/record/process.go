package record

import (
	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A recording is a trace that is being written.
type recording struct {
	out                 *trace.Writer
	calls, processCount int
	processes           map[int]int  // the number of the latest with each PID
	crashed             map[int]bool // by number

	// Each frame and stack is declared once, however many processes have it.
	frames map[callstack.Frame]int
	stacks map[string]trace.StackID // by their frames' numbers
}

func newRecording(out *trace.Writer) *recording {
	return &recording{
		out: out, processes: map[int]int{}, crashed: map[int]bool{},
		frames: map[callstack.Frame]int{}, stacks: map[string]trace.StackID{},
	}
}

// end finishes the trace with how the first process ended.
func (r *recording) end(ran preload.Result) error {
	if first, followed := r.processes[ran.PID]; followed {
		if crash, ok := preload.UnseenCrash(ran.Signal); ok && !r.crashed[first] {
			r.out.Crash(first, trace.Crash{Message: crash.CrashMessage()})
		}
		r.out.Ended(first, ran.Ending)
	}
	return r.out.End()
}

// A process writes the calls of one program in one address space.
type process struct {
	*recording
	live   *preload.Process
	number int

	stackIDs []trace.StackID  // by the process's own numbers; 0 until needed
	places   map[uint64]place // by its return addresses
}

func (r *recording) start(live *preload.Process) (preload.Handler, error) {
	if live.Previous == nil {
		r.declare(live, 0)
	} else {
		r.out.Exec(r.processes[live.PID], live.Command)
	}
	return r.follow(live), nil
}

func (r *recording) declare(live *preload.Process, parent int) {
	r.processCount = r.out.Process(live.PID, parent, live.Command)
	r.processes[live.PID] = r.processCount
}

func (r *recording) follow(live *preload.Process) *process {
	return &process{recording: r, live: live, number: r.processes[live.PID], places: map[uint64]place{}}
}

func (p *process) Fork(child *preload.Process) (preload.Handler, error) {
	p.declare(child, p.number)
	return p.follow(child), nil
}

// ops is 0 for the messages that a trace leaves out.
var ops = [1 << 8]trace.Op{
	preload.Malloc: trace.Malloc, preload.Calloc: trace.Calloc, preload.Memalign: trace.Memalign,
	preload.Realloc: trace.Realloc, preload.UnfinishedRealloc: trace.Realloc, preload.Free: trace.Free,
}

var families = [1 << 8]trace.Family{preload.FamilyNew: trace.New, preload.FamilyNewArray: trace.NewArray}

func (p *process) Calls(calls []preload.Call) {
	p.out.In(p.number)
	for i := range calls {
		if c := &calls[i]; ops[c.Op] != 0 {
			p.calls++
			p.out.Call(&trace.RecordedCall{
				Op: ops[c.Op], Family: families[c.Family], Unfinished: c.Op == preload.UnfinishedRealloc, Stack: p.stackID(c.Stack),
				Argument: c.Arg, Size: c.Size, Result: c.Result,
			})
		} else if c.Op == preload.Crash {
			p.crash(c)
		}
	}
}

// End frees what the C library keeps for itself, so that it is not taken for a leak.
func (p *process) End() {
	for block := range p.live.Kept() {
		p.Calls([]preload.Call{{Op: preload.Free, Arg: block}})
	}
}
