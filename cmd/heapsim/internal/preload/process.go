package preload

import (
	"maps"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
)

// A Process is one program in one address space: it begins with a fork or an
// exec, and ends with an exec or the end of the process. Its fields and methods
// are for handlers, and for after [Run].
type Process struct {
	PID        int
	Command    string
	Executable string
	Parent     *Process       // if it began as a fork
	Previous   *Process       // if it began as an exec by a process that we followed
	Table      *symbols.Table // what its frames stand for
	Arena      []byte         // nil when recording
	Base       uint64         // where the process sees the arena, known from its first call on
	// SkipUntouched returns the first offset of the arena, from the given one on,
	// whose page has ever been used.
	SkipUntouched func(offset uint64) uint64

	// With an arena, Start may set these, and a child inherits them.
	QuickFrees bool   // the process may fill a small block itself, and send a [FilledFree]
	Guard      uint64 // how many bytes of [GuardByte] follow each block

	// One of these is true at the end, unless the process was killed.
	Exited, Replaced bool
	Outlived         bool // it goes on without heapsim, and the result has a note of that

	channel   *channel
	stacks    [][]uint64      // by number
	kept      map[uint64]bool // nil until the C library's cleanup
	exit      exitState
	stopped   bool
	sizeTable uint64 // where it has its table of sizes
}

// exitState is what [Process.Inspect] needs to know.
type exitState struct {
	thread    int
	stack     uint64
	registers []uint64
	released  map[uint64]bool // the starts of the mappings that the cleanup gave back
}

// learnPlaces copies two addresses from the channel once, before a wild write
// can reach them.
func (p *Process) learnPlaces() {
	if p.Base == 0 {
		p.Base, p.sizeTable = p.channel.base, p.channel.sizeTable
	}
}

// Restock gives a process that waits for an answer so many chunks for an empty
// shelf. The caller stores their addresses in the arena; the last is taken first.
func (p *Process) Restock(shelf, chunks int) []uint64 {
	s := &p.channel.shelves[shelf]
	s.left = uint64(chunks)
	return s.addresses[:chunks]
}

// Stop ends a process that waits for an answer, instead of answering it.
func (p *Process) Stop() { p.stopped = true }

// RawStack returns the frames of a call's stack. It must not be changed.
func (p *Process) RawStack(number uint32) []uint64 {
	if uint64(number) >= uint64(len(p.stacks)) {
		return nil
	}
	return p.stacks[number]
}

// Stack returns a call's stack, as places in the source.
func (p *Process) Stack(number uint32) callstack.Stack { return p.Table.Stack(p.RawStack(number)) }

// Kept returns, in order, the blocks that the C and C++ libraries keep for
// themselves to the end. They are known once the process exits.
func (p *Process) Kept() []uint64 { return slices.Sorted(maps.Keys(p.kept)) }

// defineStack stores a stack. Numbers come in order but for a signal handler's,
// so one that is far ahead means that the program has overwritten its channel.
func (p *Process) defineStack(number uint64, frames []uint64) {
	const lead = 1 << 16
	if number > uint64(len(p.stacks))+lead {
		return
	}
	for uint64(len(p.stacks)) <= number {
		p.stacks = append(p.stacks, nil)
	}
	p.stacks[number] = frames
}
