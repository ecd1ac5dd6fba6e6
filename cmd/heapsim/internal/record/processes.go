package record

import (
	"cmp"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A process lasts from a fork to an exit, through any number of execs.
type process struct {
	number, pid int
	parent      int // number of the process whose blocks it inherits, or 0
	command     string
}

// An image is one program in one process: one heap, and one address space.
type image struct {
	process  *process
	command  string
	execed   bool   // it replaces an earlier image of its process
	parent   *image // if it began as a fork
	forkedAt uint64 // the parent's records before this offset are inherited

	mappings []mapping
	stacks   map[string]trace.StackID // by their raw return addresses

	waiting []call // overtaken calls, until their return
	exit    *exit  // nil until the image starts to exit
}

// A family is every process in a log.
type family struct {
	processes []*process
	images    map[uint32]*image
	forks     []*image // in the order of their forks
}

// readFamily makes a first pass over the log. A child is first heard of some
// time after its fork, but the trace must mark the fork where it happened.
func readFamily(log *logFile) (*family, error) {
	f := &family{images: map[uint32]*image{}}
	byPID := map[int]*process{}
	err := log.each(func(e *entry) {
		if e.kind != kindStart {
			return
		}
		pid := int(e.a)
		img := &image{
			command: strings.ReplaceAll(e.text(), "\x00", " "),
			parent:  f.images[uint32(e.b)], forkedAt: e.c,
			stacks: map[string]trace.StackID{},
		}
		f.images[e.image] = img
		if img.execed = img.parent == nil && byPID[pid] != nil; !img.execed {
			byPID[pid] = &process{number: len(f.processes) + 1, pid: pid, command: img.command}
			f.processes = append(f.processes, byPID[pid])
		}
		img.process = byPID[pid]
		if img.parent != nil {
			img.process.parent = img.parent.process.number
			f.forks = append(f.forks, img)
		}
	})
	slices.SortStableFunc(f.forks, func(a, b *image) int { return cmp.Compare(a.forkedAt, b.forkedAt) })
	return f, err
}
