package trace

import (
	"cmp"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// A valgrind log does not show forks. Every later process is taken for a child
// of the first, forked just before its own first line. The real fork may have
// been earlier, and what the parent did since then shows in two ways. The child
// frees a block that the parent has freed, which is no mistake; or it is given
// an address that seems to be live, and so cannot have been inherited.

// A loggedProcess is what the parser knows of one PID.
type loggedProcess struct {
	index      int      // in Reader.processes
	start, end uint64   // of its latest block
	left       *summary // valgrind's own count at its exit
}

type summary struct{ blocks, bytes uint64 }

func (s summary) String() string {
	return words.Count(s.bytes, "byte") + " in " + words.Count(s.blocks, "block")
}

// distance says how far an address is from where valgrind would put the
// process's next block, past the red zones, if it had no hole to reuse.
func (l *loggedProcess) distance(address uint64) uint64 {
	const redZones, alignment = 64, 16
	next := (l.end + redZones + alignment - 1) &^ (alignment - 1)
	return max(address, next) - min(address, next)
}

// process returns the process with a PID, which it may be meeting for the first time.
func (p *valgrindParser) process(pid int) *loggedProcess {
	if known := p.byPID[pid]; known != nil {
		return known
	}
	l, process := &loggedProcess{index: len(p.processes)}, Process{PID: pid}
	if l.index > 0 {
		first := p.processes[0]
		process.Parent, process.Command, l.end = first.PID, first.Command, p.byPID[first.PID].end
		p.pushSpawn(0, l.index)
	}
	p.byPID[pid], p.processes = l, append(p.processes, process)
	return l
}

// started handles valgrind's banner, which it prints for each new program.
func (p *valgrindParser) started(by *loggedProcess, command string) {
	process := &p.processes[by.index]
	if process.Command = words.Printable(command); by.index > 0 || process.Calls > 0 {
		p.push(Exec).process = by.index
	}
}

// complete queues a call that has returned.
func (p *valgrindParser) complete(by *loggedProcess, call *Call, result uint64) {
	p.processes[by.index].Calls++
	if result != 0 {
		by.start, by.end = result, result+call.Bytes()
	}
	call.process, call.returned = by.index, result
	p.queue = append(p.queue, *call)
}

func (p *valgrindParser) resolve(b *blocks, calls []Call) (resolved []Call) {
	if b.process == 0 {
		return p.Reader.resolve(b, calls)
	}
	b.resolveAll(calls, func(b *blocks, c *Call) {
		if c.Op == Fork {
			for _, block := range b.all() {
				block.word |= inheritedFlag
			}
		} else if block := *b.at(b.named(c.returned)); c.returned != c.Address && block.isLive() && block.isInherited() {
			resolved = append(resolved, disown(b, block, c.Line))
		}
		b.resolve(c)
		resolved = append(resolved, *c)
	})
	return resolved
}

// disown frees a block that a child turns out not to have inherited.
func disown(b *blocks, block slot, line int) Call {
	c := Call{Op: Free, Address: block.name, Line: line}
	b.resolve(&c)
	return c
}

// lastCalls checks that the calls add up to valgrind's own figures.
func (p *valgrindParser) lastCalls(b *blocks) (frees []Call) {
	process := p.processes[b.process]
	left, counted := p.byPID[process.PID].left, summary{uint64(b.live), b.liveBytes()}
	if left == nil && process.Command != "" {
		b.note("valgrind did not sum up process %d: it was killed or ran another program, or the log is cut short", process.PID)
	}
	if left == nil || *left == counted {
		return nil
	}
	for _, block := range allocatedAfterFork(b, counted, *left) {
		frees = append(frees, disown(b, block, p.line))
	}
	cause := "the log does not show the size of every block for certain"
	if b.process > 0 {
		cause = "the log does not show when this process was forked"
	} else if left.blocks != counted.blocks {
		cause = "some calls are missing from the log, or could not be told from the program's own output"
	}
	if frees == nil {
		b.note("valgrind counts %s at exit, but the calls leave %s: %s", left, counted, cause)
	}
	return frees
}

// allocatedAfterFork uses valgrind's count to find the blocks that only seem to
// be inherited. They tend to be the highest. It returns some of those if leaving
// them out gives the count exactly.
func allocatedAfterFork(b *blocks, counted, left summary) []slot {
	var inherited []slot
	for _, block := range b.all() {
		if block.isLive() && block.isInherited() {
			inherited = append(inherited, *block)
		}
	}
	if counted.blocks < left.blocks || counted.blocks-left.blocks > uint64(len(inherited)) {
		return nil
	}
	slices.SortFunc(inherited, func(a, b slot) int { return cmp.Compare(b.name, a.name) })
	excess := inherited[:counted.blocks-left.blocks]
	for _, block := range excess {
		counted.bytes -= block.size()
	}
	if counted.bytes != left.bytes {
		return nil
	}
	return excess
}
