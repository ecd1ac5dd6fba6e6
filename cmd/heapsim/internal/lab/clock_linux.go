package lab

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadTime returns the processor time of this thread, which other programs do not add to.
func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every Linux has this clock
	return time.Duration(now.Nano())
}
