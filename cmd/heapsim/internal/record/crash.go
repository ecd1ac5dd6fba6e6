package record

import (
	"fmt"
	"slices"
	"syscall"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

func (p *process) crash(c *preload.Call) {
	message := c.CrashMessage()
	if function := allocatorIn(p.live.Stack(c.Stack)); function != "" {
		message = fmt.Sprintf("the program died of %s inside %s; its heap was probably damaged earlier, as by an overrun, which `heapsim run` can find",
			preload.SignalName(syscall.Signal(c.Arg)), function)
	}
	p.crashed = true
	p.out.Crash(p.number, trace.Crash{Message: message, Stack: p.stackID(c.Stack)})
}

// allocatorIn returns the allocator's function that a stack is inside, or "".
func allocatorIn(stack callstack.Stack) string {
	for _, f := range slices.Backward(stack[:stack.User()]) {
		if slices.Contains([]string{"malloc", "calloc", "realloc", "memalign", "free"}, f.Function) {
			return f.Function
		}
	}
	return ""
}
