package live

import (
	"fmt"
	"syscall"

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

	signal, address := syscall.Signal(c.Arg), heap.Addr(0)
	message := died(signal)
	switch {
	case signal == syscall.SIGABRT:
		message += "; it called abort, as a failed assert or an uncaught exception does"
	case signal == syscall.SIGSEGV || signal == syscall.SIGBUS:
		if cause := p.badAccess(c.Size, c.Result); cause != "" {
			message += "; " + cause
		}
		if c.Size != preload.NoAddress {
			address = p.pointer(c.Size).Addr()
		}
	}
	p.machine.Note(p.siteOf(c.Stack).id, tracker.Crash, address, message)
}

func died(signal syscall.Signal) string {
	return fmt.Sprintf("the program died of %s (%v)", preload.SignalName(signal), signal)
}

// badAccess says what the address of a fault suggests.
func (p *process) badAccess(address, stackPointer uint64) string {
	const nearNull, nearStack = 64 << 10, 64 << 10
	switch {
	case address == preload.NoAddress && p.machine.Settings.Quarantine != 0:
		return "it may have followed a pointer that it read from a freed block, or never set"
	case address == preload.NoAddress:
		return ""
	case address < nearNull:
		return fmt.Sprintf("it touched address %#x, as through a null pointer", address)
	case !p.pointer(address).IsOutside():
		return fmt.Sprintf("it touched %v, far outside any block", p.pointer(address))
	case address-stackPointer+nearStack < 2*nearStack:
		return "its stack overflowed, as in endless recursion or with a huge local array"
	}
	return fmt.Sprintf("it touched address %#x, which is not in the heap", address)
}
