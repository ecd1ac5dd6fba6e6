package preload

import (
	"fmt"
	"syscall"
)

// CrashMessage returns the sentence for a [Crash].
func (c *Call) CrashMessage() string {
	const page, longestFrame = 4 << 10, 1 << 20
	signal, address, sp := syscall.Signal(c.Arg), c.Size, c.Result
	switch {
	case signal == syscall.SIGABRT:
		return "the program aborted"
	case signal == syscall.SIGFPE:
		return "the program died of an arithmetic error, such as a division by zero"
	case signal != syscall.SIGSEGV && signal != syscall.SIGBUS:
		return fmt.Sprintf("the program died of a signal (%v)", signal)
	case address == NoAddress:
		return fmt.Sprintf("the program died of a %v", signal)
	case address < page:
		return fmt.Sprintf("the program died of a %v at address %#x: it used a null pointer", signal, address)
	case address-(sp-page) < longestFrame && signal == syscall.SIGSEGV:
		return fmt.Sprintf("the program died of a %v: it ran out of stack", signal)
	}
	return fmt.Sprintf("the program died of a %v at address %#x", signal, address)
}

// UnseenCrash returns a [Crash] with no stack if the signal is a crash's. It is
// for a process that has died without sending one, as its own handler was in place.
func UnseenCrash(signal syscall.Signal) (crash Call, ok bool) {
	switch signal {
	case syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT, syscall.SIGTRAP:
		return Call{Op: Crash, Arg: uint64(signal), Size: NoAddress}, true
	}
	return Call{}, false
}
