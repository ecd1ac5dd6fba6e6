package live

import (
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
)

// Narrate returns a [Config.Watch] that explains each call, and says whenever
// another process makes them.
func Narrate(printer *explain.Printer) func(*machine.Machine, *preload.Process) {
	var latest *preload.Process
	return func(m *machine.Machine, p *preload.Process) {
		m.Watch(func(*machine.Step) {
			if latest == nil {
				fmt.Fprintln(printer.Out, printer.Style.Faint(fmt.Sprintf("(the program's pointers are these addresses plus %#x)", p.Base)))
			} else if latest != p {
				fmt.Fprintln(printer.Out, printer.Style.Faint("in "+describe(p)+":"))
			}
			latest = p
		})
		printer.Watch(m)
	}
}
