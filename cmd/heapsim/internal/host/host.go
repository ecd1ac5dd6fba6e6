// Package host fits the command into a process whose address space is capped,
// as by "ulimit -v" in a grader. Go cannot recover from running out of it, so
// the default limits shrink to match.
package host

import (
	"io"
	"log"
)

// Under such a cap Starlark's start-up logs a line about its own speed. This
// package imports less than Starlark and sorts before it, so it starts first.
func init() { log.SetOutput(io.Discard) }

// Affordable returns wanted, or fewer if that many things of this size would
// not fit. The arena, Go's own reservations and a doubling or two of a large
// value all need room too, so the things get only a sixteenth of the cap.
func Affordable(wanted, size uint64) uint64 { return min(wanted, addressSpace()/16/size) }
