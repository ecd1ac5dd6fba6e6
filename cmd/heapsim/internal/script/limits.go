package script

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/host"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// Limits end a script that would not end by itself. A zero field is the default.
type Limits struct {
	Steps  uint64        // of the Starlark interpreter; a malloc and a free in a loop take about 15
	Depth  uint64        // of calls
	Memory uint64        // bytes of the script's values and the tracker's records; the arena is apart
	Size   uint64        // bytes of source
	Time   time.Duration // without the time spent waiting to print
}

// DefaultLimits are far above what a real script needs.
var DefaultLimits = Limits{Steps: 300_000_000, Depth: 10_000, Memory: host.Affordable(1<<30, 1), Size: 64 << 20, Time: 20 * time.Second}

func (l Limits) withDefaults() Limits {
	d := DefaultLimits
	return Limits{cmp.Or(l.Steps, d.Steps), cmp.Or(l.Depth, d.Depth), cmp.Or(l.Memory, d.Memory), cmp.Or(l.Size, d.Size), cmp.Or(l.Time, d.Time)}
}

func (l Limits) tooManySteps() error {
	return fmt.Errorf("the script takes more than %s; --max-steps raises the limit", words.Count(l.Steps, "step"))
}

func (l Limits) tooDeep() error {
	return fmt.Errorf("calls nest more than %s deep; --max-depth raises the limit", words.Comma(l.Depth))
}

func (l Limits) tooMuchMemory() error {
	return fmt.Errorf("the script needs more than %s of memory; --max-memory raises the limit", humanize.IBytes(l.Memory))
}

func (l Limits) tooSlow() error {
	return fmt.Errorf("the script runs for more than %v; --max-time raises the limit", l.Time)
}

// What builtins cost, in steps of about 10 ns, so that an endless loop of slow
// calls is refused as soon as one of fast calls.
const (
	printCost    = 20
	watchedCost  = 50
	mistakeCost  = 100
	itemCost     = 4 // for each chunk or list item visited
	walkCost     = 300
	bytesPerStep = 4096
)

// What things take of memory, in bytes.
const (
	valueSize = 16
	blockCost = 160
)

func (in *Interpreter) charge(steps uint64) { in.thread.Steps += steps }

// chargeForWalk pays for a look at every chunk.
func (in *Interpreter) chargeForWalk() {
	stats := in.machine.Stats()
	blocks := stats.ActiveBlocks
	if in.machine.Settings.Raw {
		allocated := stats.MallocCalls + stats.CallocCalls + stats.AlignedCalls
		blocks = allocated - min(allocated, stats.FreeCalls)
	}
	in.charge(walkCost + itemCost*blocks)
}

// timeFor refuses a job of more steps than remain, before it starts.
func (in *Interpreter) timeFor(steps uint64) error {
	if limits := in.config.Limits; steps > limits.Steps-min(limits.Steps, in.thread.Steps) {
		return limits.tooManySteps()
	}
	in.charge(steps)
	return nil
}

// roomFor refuses count things of a size that could never fit, before they are made.
func (in *Interpreter) roomFor(count, size uint64) error {
	if limits := in.config.Limits; count > limits.Memory/size {
		return limits.tooMuchMemory()
	}
	return nil
}
