package preload

import (
	"fmt"
	"slices"
	"syscall"
)

// CrashMessage returns the sentence for a [Crash].
func (c *Call) CrashMessage() string {
	const nearNull, nearStack = 64 << 10, 1 << 20
	signal, address, sp := syscall.Signal(c.Arg), c.Size, c.Result
	died := fmt.Sprintf("the program died of %s (%v)", SignalName(signal), signal)
	switch {
	case signal == syscall.SIGABRT:
		return died + "; it called abort, as a failed assert or an uncaught exception does"
	case signal == syscall.SIGFPE:
		return died + "; it may have divided by zero"
	case signal != syscall.SIGSEGV && signal != syscall.SIGBUS || address == NoAddress:
		return died
	case address < nearNull:
		return fmt.Sprintf("%s; it touched address %#x, as through a null pointer", died, address)
	case address-(sp-nearNull) < nearStack && signal == syscall.SIGSEGV:
		return died + "; it ran out of stack, as in endless recursion or with a huge local array"
	}
	return fmt.Sprintf("%s; it touched address %#x", died, address)
}

// UnseenCrash returns a [Crash] with no stack for a process that has died of a
// signal without sending one, as its own handler was in place. It reports
// whether the signal is that of a fault.
func UnseenCrash(signal syscall.Signal) (crash Call, isFault bool) {
	faults := []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT, syscall.SIGTRAP}
	return Call{Op: Crash, Arg: uint64(signal), Size: NoAddress}, slices.Contains(faults, signal)
}
