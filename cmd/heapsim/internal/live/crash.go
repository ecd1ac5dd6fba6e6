package live

import (
	"syscall"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// crash notes that the process is about to die. The guards are checked first,
// since an overrun is the likeliest cause.
func (p *process) crash(c *preload.Call) {
	if p.crashed { // in another thread
		return
	}
	p.crashed = true
	p.machine.Report(tracker.ReportOptions{Unfinished: true})

	message, address := c.CrashMessage(), heap.Addr(0)
	switch touched := p.pointer(c.Size); {
	case syscall.Signal(c.Arg) != syscall.SIGSEGV:
	case c.Size == preload.NoAddress && p.machine.Settings.Quarantine != 0:
		message += "; it may have followed a pointer that it read from a freed block, or never set"
	case c.Size != preload.NoAddress:
		if address = touched.Addr(); !touched.IsNull() && !touched.IsOutside() {
			side := "far beyond"
			if address < chunk.Reserved {
				side = "below"
			}
			message += ", " + side + " the heap's blocks"
		}
	}
	p.machine.Note(p.siteOf(c.Stack).id, tracker.Crash, address, message)
}
