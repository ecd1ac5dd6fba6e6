//go:build !linux

package lab

import "time"

// threadTime is never reached, since [Open] fails.
func threadTime() time.Duration { return 0 }
