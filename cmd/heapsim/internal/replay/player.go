// Package replay makes the calls of a recorded program again, on a simulated
// heap.
//
// A [Player] takes calls from a [Source] and makes them on a machine. It keeps
// the one thing that the trace cannot know: which simulated pointer stands for
// each of the program's blocks.
//
// A [Tape] keeps the calls in a few bytes each, and is a Source any number of
// times. That is how a trace that came down a pipe is run again: up to its
// peak, in a smaller arena, or under another allocator.
package replay

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Settings returns a machine's settings for a trace: the user's choices, but
// with no guard unless they ask for one.
func Settings(chosen []machine.Choice) (machine.Settings, error) {
	return machine.Resolve([]machine.Choice{{Name: "guard", Value: "0"}}, chosen)
}

// A Source yields calls, as a [*trace.Reader] does.
type Source interface {
	Next() (*trace.Call, error)
	Stack(trace.StackID) callstack.Stack
}

// A Block is one of the program's live blocks.
type Block struct {
	Ptr  tracker.Ptr
	Size uint64
	Site tracker.SiteID // where it was first allocated
	live bool
}

// A Player makes a trace's calls on a machine.
type Player struct {
	Machine *machine.Machine
	// OnExec, if set, is called when the process is about to become another
	// program. After it the machine is reset, with no event for its watchers.
	OnExec func(line int)

	source  Source
	file    string
	largest uint64                // request that the machine's word can hold
	sites   table[tracker.SiteID] // by StackID; 0 until it is first needed
	blocks  table[Block]          // by slot; a freed block keeps its pointer
	bytes   uint64
	earlier []tracker.Finding // made before an exec
	parents int               // how many mistakes were made before a fork

	call   machine.Call
	result machine.Result
}

// NewPlayer returns a player of the trace called file, on a fresh machine.
func NewPlayer(file string, source Source, m *machine.Machine) *Player {
	return &Player{Machine: m, source: source, file: file, largest: m.Heap.Layout().MaxWord}
}

// Run plays the rest of the trace. It ends early with the errors of
// [Player.Step], or the context's.
func (p *Player) Run(ctx context.Context) error {
	return p.RunWith(ctx, func(*trace.Call) {})
}

// RunWith is [Player.Run], with a function to call after each step.
func (p *Player) RunWith(ctx context.Context, after func(*trace.Call)) error {
	return each(ctx, p.Step, after)
}

// Step plays the next call, and returns it. The error is [io.EOF] after the
// last, a [*trace.Error] for a bad line, a [*Refusal] if the heap has no room,
// or a [*machine.Stop].
func (p *Player) Step() (*trace.Call, error) {
	c, err := p.source.Next()
	switch {
	case err != nil:
		return nil, err
	case c.Failed:
	case c.Op == trace.Fork:
		p.parents = len(p.mistakes())
	case c.Op == trace.Exec:
		p.exec(c.Line)
	default:
		err = p.play(c)
	}
	return c, err
}

// StepHalfway is Step for a realloc that moves its block. It stops where the
// new block is allocated and the old one is not yet freed, and is the last
// step that the player can take.
func (p *Player) StepHalfway() error {
	c, err := p.source.Next()
	if err != nil {
		return err
	}
	return p.play(&trace.Call{Op: trace.Malloc, Size: c.Size, Result: p.blocks.size(), Stack: c.Stack, Line: c.Line})
}

func (p *Player) play(c *trace.Call) error {
	p.translate(c)
	if c.Bytes() > p.largest && p.call.Op.Allocates() && !c.Pointer.Bad() {
		// The program's word was wider, so this is no overflow of its making.
		return p.refusal(c, heap.ErrOverflow)
	}
	if err := p.Machine.Do(&p.call, &p.result); err != nil {
		return err
	}
	if err := p.result.Err; err != nil && errors.Is(err, heap.ErrOutOfMemory) {
		return p.refusal(c, err)
	}
	if c.Op != trace.Write {
		p.keep(c)
	}
	return nil
}

// keep brings the table of blocks up to date after a call.
func (p *Player) keep(c *trace.Call) {
	made := Block{Ptr: p.result.Ptr, Site: p.call.Site, live: !p.result.Ptr.IsNull()}
	if old := p.blocks.at(c.Block); c.Pointer == trace.Live && old.live {
		p.bytes -= old.Size
		old.live, made.Site = false, old.Site
		if made.Ptr == old.Ptr && c.Result != c.Block {
			made.Ptr = p.Machine.Tracker.Moved(made.Ptr) // the program's old pointer is stale, so ours must be
		}
	}
	if c.Result == 0 {
		return
	}
	if made.live {
		made.Size = c.Bytes()
		p.bytes += made.Size
	}
	*p.blocks.at(c.Result) = made
}

func (p *Player) exec(line int) {
	if p.OnExec != nil {
		p.OnExec(line)
	}
	p.earlier = p.mistakes()
	p.Machine.Reset()
	p.blocks, p.bytes = table[Block]{}, 0
}

func (p *Player) mistakes() []tracker.Finding {
	return slices.Concat(p.earlier, p.Machine.Tracker.Findings())
}

// Last returns the latest call that reached the machine, and its result.
func (p *Player) Last() (*machine.Call, *machine.Result) { return &p.call, &p.result }

// LiveBytes returns the sum of the live blocks' sizes.
func (p *Player) LiveBytes() uint64 { return p.bytes }

// Live yields the live blocks, in no useful order. Unlike the tracker, the
// player knows them on a raw machine too.
func (p *Player) Live() iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		for i := range p.blocks.size() {
			if b := p.blocks.at(i); b.live && !yield(b) {
				return
			}
		}
	}
}
