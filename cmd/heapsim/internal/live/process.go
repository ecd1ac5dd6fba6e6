package live

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// A process is one of the program's, with its machine.
type process struct {
	*preload.Process
	run      *run
	machine  *machine.Machine
	subject  bool         // see [run.isSubject]
	ownSince tracker.Mark // earlier blocks are the parent's or the libraries' to answer for
	begun    bool         // there has been a call that was not the loading of a library
	sites    []site       // by the number of the stack

	keepsStock bool
	stock      *stock

	call   machine.Call
	result machine.Result

	report    *tracker.Report // once it has ended
	leaks     *tracker.Report // nil if they were not looked for
	unscanned error           // why not, if it exited
	crashed   bool
	stopped   *report.Failure
}

// Calls serves the calls of the process.
func (p *process) Calls(calls []preload.Call) {
	for i := range calls {
		if i%lookAhead == 0 && len(calls) > 1 {
			p.prefetch(calls[i:min(i+lookAhead, len(calls))])
		}
		switch c := &calls[i]; {
		case p.stopped != nil:
		case c.Op == preload.FilledFree:
			p.freeFilled(c)
		case c.Op == preload.FromStock:
			p.claim(c)
		case c.Op == preload.Moved:
			p.claimMoved(c)
		case c.Op == preload.Crash:
			p.crash(c)
		case c.Op == preload.Exit:
			p.findLeaks()
		default:
			c.Result = p.serve(c)
		}
	}
}

// stopFor ends the process at a call that cannot be served.
func (p *process) stopFor(err error) {
	p.Stop()
	p.stopped = &report.Failure{Message: err.Error(), At: p.machine.Tracker.Frames(p.call.Site)}
	if _, isResult := errors.AsType[*machine.Stop](err); !isResult && p.run.ctx.Err() == nil {
		p.run.failure = cmp.Or(p.run.failure, err)
	}
}

// Fork gives a child a copy of the machine.
func (p *process) Fork(child *preload.Process) (preload.Handler, error) {
	m, err := p.machine.Clone(child.Arena)
	if err != nil {
		return nil, err
	}
	return p.run.add(&process{Process: child, machine: m, subject: p.subject, ownSince: m.Tracker.Mark()}), nil
}

// seeksLeaks reports whether leaks are to be looked for in this process.
func (p *process) seeksLeaks() bool { return p.subject && !p.run.settings.Raw }

// findLeaks is for the moment of the exit, when the pointers are still there to be read.
func (p *process) findLeaks() {
	if !p.seeksLeaks() {
		return
	}
	p.unscanned = p.Inspect(func(roots []uint64) {
		p.leaks = p.machine.Tracker.Leaks(tracker.ReportOptions{
			Since: p.ownSince, Roots: p.pointers(roots), Exempt: p.pointers(p.Kept()),
			Native: true, Base: p.Base, OnlyLost: !p.run.Reachable,
			SkipZeros: func(addr heap.Addr) heap.Addr { return heap.Addr(p.SkipUntouched(uint64(addr))) },
		})
	})
}

// End checks every guard a last time.
func (p *process) End() {
	p.report = p.machine.Report(tracker.ReportOptions{Unfinished: true})
	_ = p.machine.Close() // which cannot fail for memory that is not its own
	if p.sites, p.stock = nil, nil; p.PID != p.run.processes[0].PID {
		p.machine = nil // that of the first process may yet have to note its death
	}
}

// pointer turns one of the program's pointers into the machine's.
func (p *process) pointer(address uint64) tracker.Ptr {
	switch offset := address - p.Base; {
	case address == 0:
		return tracker.Ptr{}
	case offset > 0 && offset < uint64(len(p.Arena)):
		return tracker.At(heap.Addr(offset))
	}
	return tracker.Outside(heap.Addr(address))
}

func (p *process) pointers(addresses []uint64) iter.Seq[tracker.Ptr] {
	return func(yield func(tracker.Ptr) bool) {
		for _, address := range addresses {
			if !yield(p.pointer(address)) {
				return
			}
		}
	}
}

// describe says which process this is, among others.
func describe(p *preload.Process) string {
	return words.Printable(fmt.Sprintf("process %d (%.60s)", p.PID, p.Command))
}
