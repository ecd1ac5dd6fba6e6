package script

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/host"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// Limits end a script that would not end by itself. A zero field is the default.
type Limits struct {
	Steps  uint64        // of the Starlark interpreter; a malloc and a free in a loop take about 15
	Depth  uint64        // of calls
	Memory uint64        // bytes of the script's values and the tracker's records; the arena is apart
	Size   uint64        // bytes of source
	Time   time.Duration // without the time spent waiting to print

	NoFlags bool // the user has no flags to raise them with, so errors name none
}

// DefaultLimits are far above what a real script needs.
var DefaultLimits = Limits{Steps: 300_000_000, Depth: 10_000, Memory: host.Affordable(1<<30, 1), Size: 64 << 20, Time: 20 * time.Second}

func (l Limits) withDefaults() Limits {
	d := DefaultLimits
	return Limits{cmp.Or(l.Steps, d.Steps), cmp.Or(l.Depth, d.Depth), cmp.Or(l.Memory, d.Memory), cmp.Or(l.Size, d.Size), cmp.Or(l.Time, d.Time), l.NoFlags}
}

// limitError is the error of a script that passed a limit. It matches [machine.ErrLimit].
type limitError struct {
	text    string
	gradual bool // many steps led to it, so a loop may be at fault
}

func (e *limitError) Error() string        { return e.text }
func (e *limitError) Is(target error) bool { return target == machine.ErrLimit }

func (l Limits) passed(flag string, gradual bool, format string, limit any) error {
	text := fmt.Sprintf(format, limit)
	if !l.NoFlags {
		text += "; " + flag + " raises the limit"
	}
	return &limitError{text, gradual}
}

func (l Limits) tooManySteps() error {
	return l.passed("--max-steps", true, "the script takes more than %s", words.Count(l.Steps, "step"))
}

func (l Limits) tooDeep() error {
	return l.passed("--max-depth", false, "calls nest more than %s deep", words.Comma(l.Depth))
}

func (l Limits) tooMuchMemory(atOnce bool) error {
	return l.passed("--max-memory", !atOnce, "the script needs more than %s of memory", humanize.IBytes(l.Memory))
}

func (l Limits) tooSlow() error {
	return l.passed("--max-time", true, "the script runs for more than %v", l.Time)
}

func (l Limits) tooLarge() error {
	return l.passed("--max-script", false, "the script is larger than %s", humanize.IBytes(l.Size))
}

// What builtins cost, in steps of about 10 ns, so that an endless loop of slow
// calls is refused as soon as one of fast calls.
const (
	outputCost   = 20
	watchedCost  = 50
	mistakeCost  = 100
	itemCost     = 4 // for each chunk or list item visited
	walkCost     = 300
	bytesPerStep = 4096
)

func (in *Interpreter) charge(steps uint64) { in.thread.Steps += steps }

// chargeForWalk pays for a look at every chunk.
func (in *Interpreter) chargeForWalk() { in.charge(walkCost + itemCost*in.machine.LiveBlocks()) }

// chargeAhead pays for a job before it starts, and cancels the script if that
// is more steps than remain.
func (in *Interpreter) chargeAhead(steps float64) {
	if limits := in.config.Limits; float64(in.thread.Steps)+steps > float64(limits.Steps) {
		in.cancel(limits.tooManySteps())
	} else {
		in.charge(uint64(steps))
	}
}
