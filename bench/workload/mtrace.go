package workload

import (
	"bytes"
	"fmt"
)

// Mtrace returns calls as glibc's mtrace would log them, from fifty call sites.
// Each slot has an address of its own.
func Mtrace(calls []Call) []byte {
	log := bytes.NewBufferString("= Start\n")
	for _, c := range calls {
		caller := fmt.Sprintf("@ ./program:[%#x]", 0x1200+c.Slot%50*0x20)
		addr := 0x55bd83f2b2a0 + uint64(c.Slot)*0x110
		switch c.Op {
		case Free:
			fmt.Fprintf(log, "%s - %#x\n", caller, addr)
		case Realloc:
			fmt.Fprintf(log, "%s < %#x\n%[1]s > %#[2]x %#x\n", caller, addr, c.Size)
		default:
			fmt.Fprintf(log, "%s + %#x %#x\n", caller, addr, c.Size)
		}
	}
	log.WriteString("= End\n")
	return log.Bytes()
}

// Whole returns the calls of a program that sets up and runs one lap.
func (w *Workload) Whole() []Call { return append(w.Setup[:len(w.Setup):len(w.Setup)], w.Lap...) }
