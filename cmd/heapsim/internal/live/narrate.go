package live

import (
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// Narrate returns a [Config.Watch] that explains each call, and says whenever
// another process makes them.
func Narrate(printer *explain.Printer) func(*machine.Machine, *preload.Process) {
	var latest *preload.Process
	say := func(format string, args ...any) {
		fmt.Fprintln(printer.Out, printer.Style.Faint(words.Printable(fmt.Sprintf(format, args...))))
	}
	return func(m *machine.Machine, p *preload.Process) {
		m.Watch(func(*machine.Step) {
			if latest == nil {
				say("(the program's pointers are these addresses plus %#x)", p.Base)
			} else if latest != p {
				say("in process %d (%.60s):", p.PID, p.Command)
			}
			latest = p
		})
		printer.Watch(m)
	}
}
