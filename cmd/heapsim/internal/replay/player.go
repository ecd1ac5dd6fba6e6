// Package replay makes the calls of a recorded program again, on a simulated
// heap.
//
// A [Player] takes calls from a [trace.Cursor] and makes them on a machine. It keeps
// the one thing that the trace cannot know: which simulated pointer stands for
// each of the program's blocks.
package replay

import (
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/table"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// A Block is one of the program's live blocks.
type Block struct {
	Ptr  tracker.Ptr
	Size uint64
	Site tracker.SiteID // where it was first allocated
}

// An entry is a Block in 32 bytes, since there may be millions.
type entry struct {
	ptr  tracker.Ptr // a freed block keeps it
	site tracker.SiteID
	size uint32 // one more than the size, or 0 if the block is not live, or hugeBlock
}

// hugeBlock stands for a size that is kept apart, in hugeSizes.
const hugeBlock = math.MaxUint32

// A Player makes a trace's calls on a machine. Its fields are only to be read.
type Player struct {
	Machine   *machine.Machine
	Call      machine.Call // the latest that reached the machine
	Result    machine.Result
	Steps     uint64        // taken from the source, and from a parent's
	LiveBytes uint64        // the sum of the live blocks' sizes
	Failed    tracker.Stats // counts the calls that are left out, since they had failed in the recorded program

	source  *trace.Cursor
	file    string
	largest uint64       // request that the machine's word can hold
	batch   []trace.Call // taken from the source, and not yet played

	sites     []tracker.SiteID // by StackID; 0 until it is first needed
	blocks    table.Of[entry]  // by slot
	hugeSizes map[int]uint64
	earlier   []tracker.Finding // made before an exec
	parents   int               // how many mistakes were made before a fork
}

// NewPlayer returns a player of the trace called file, on a fresh machine.
func NewPlayer(file string, source *trace.Cursor, m *machine.Machine) *Player {
	return &Player{Machine: m, source: source, file: file, largest: m.Heap.Layout().MaxWord, hugeSizes: map[int]uint64{}, Call: machine.Call{Value: writtenByte}}
}

// Fork returns a player that goes on from here with other calls, as a child process
// does. It has a copy of the machine, which the caller must close.
func (p *Player) Fork(source *trace.Cursor) (*Player, error) {
	m, err := p.Machine.Clone(nil)
	if err != nil {
		return nil, err
	}
	child := NewPlayer(p.file, source, m)
	child.sites, child.blocks, child.LiveBytes, child.Failed, child.Steps = slices.Clone(p.sites), p.blocks.Clone(), p.LiveBytes, p.Failed, p.Steps
	maps.Copy(child.hugeSizes, p.hugeSizes)
	return child, nil
}

// Run plays the rest of the trace, and calls after, unless it is nil, after each
// step. It ends early with a [*trace.Error] for a bad line, a [*Refusal] if the
// heap has no room, a [*machine.Stop], or the context's error. An exec resets the
// machine, with no event for its watchers.
func (p *Player) Run(ctx context.Context, after func(*trace.Call)) error {
	return p.RunTo(ctx, math.MaxUint64, after)
}

// RunTo is [Player.Run] up to the moment at which [Player.Steps] is end.
func (p *Player) RunTo(ctx context.Context, end uint64, after func(*trace.Call)) error {
	for p.Steps < end && ctx.Err() == nil {
		if err := p.fillBatch(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		window := uint64(lookAheadCalls)
		if p.Machine.Watched() {
			window = 1 // a watcher may cancel at any call
		}
		calls := p.batch[:min(uint64(len(p.batch)), end-p.Steps, window)]
		p.batch = p.batch[len(calls):]
		p.lookAhead(calls)
		for i := range calls {
			if err := p.step(&calls[i]); err != nil {
				return err
			}
			if after != nil {
				after(&calls[i])
			}
		}
	}
	return ctx.Err()
}

func (p *Player) fillBatch() (err error) {
	for len(p.batch) == 0 && err == nil {
		p.batch, err = p.source.NextBatch()
	}
	return err
}

const lookAheadCalls = 64

// lookAhead brings into the cache what the next frees will need. In a large heap
// each would otherwise wait for memory three times over, one after the other.
func (p *Player) lookAhead(calls []trace.Call) {
	const fitsTheCache = 256 << 10
	if p.LiveBytes < fitsTheCache {
		return
	}
	var pointers [lookAheadCalls]tracker.Ptr
	n := 0
	for i := range calls {
		c := &calls[i]
		pointers[n] = p.blocks.At(max(c.Block, c.Result)).ptr
		n += min(c.Block, 1)
	}
	p.Machine.Tracker.Prefetch(pointers[:n])
}

// step makes a call on the machine, and brings the table of blocks up to date.
func (p *Player) step(c *trace.Call) error {
	if p.Steps++; c.Failed && !c.Overflows() || !c.Op.IsCall() {
		p.stepAside(c)
		return nil
	}
	call, given, size := &p.Call, p.blocks.At(c.Block), c.Bytes()
	call.Op, call.Family, call.Line, call.Ptr = machineOps[c.Op], families[c.Family], c.Line, given.ptr
	call.Size, call.Count, call.Align = c.Size, c.Count, c.Align
	if int(c.Stack) < len(p.sites) && p.sites[c.Stack] != 0 {
		call.Site = p.sites[c.Stack]
	} else {
		call.Site = p.siteOf(c.Stack, c.Line)
	}
	if c.Pointer > trace.Live || c.Op == trace.Realloc || call.PtrName != "" {
		p.translateUnusual(c)
	}
	if size > p.largest && call.Op.Allocates() && !c.Pointer.Bad() && !c.Failed {
		// The program's word was wider, so this is no overflow of its making.
		return p.refusal(c, heap.ErrOverflow)
	}
	if err := p.Machine.Do(call, &p.Result); err != nil {
		return err
	}
	if err := p.Result.Err; err != nil && errors.Is(err, heap.ErrOutOfMemory) && !c.Failed {
		return p.refusal(c, err)
	}

	site, ptr := call.Site, p.Result.Ptr
	if c.Pointer == trace.Live && given.size != 0 && c.Op != trace.Write {
		p.LiveBytes -= p.sizeOf(c.Block, given)
		given.size, site = 0, given.site
		if c.Result != c.Block && ptr == given.ptr {
			ptr = p.Machine.Tracker.Moved(ptr) // the program's old pointer is stale, so ours must be
		}
	}
	if c.Result != 0 {
		made := p.blocks.At(c.Result)
		if made.ptr, made.site, made.size = ptr, site, 0; !ptr.IsNull() {
			p.LiveBytes += size
			if made.size = uint32(min(size+1, hugeBlock)); made.size == hugeBlock {
				p.hugeSizes[c.Result] = size
			}
		}
	}
	return nil
}

// stepAside takes a step that makes no call on the machine.
func (p *Player) stepAside(c *trace.Call) {
	switch {
	case c.Failed && !c.Unfinished:
		p.Failed.FailedCalls++
		*CallCount(&p.Failed, c.Op)++
	case c.Op == trace.Fork:
		p.parents = len(p.earlier) + len(p.Machine.Tracker.Findings())
	case c.Op == trace.Exec:
		p.earlier = append(p.earlier, p.Machine.Tracker.Findings()...)
		p.Machine.Reset()
		p.blocks, p.LiveBytes, p.Failed = table.Of[entry]{}, 0, tracker.Stats{}
	}
}

// StepHalfway plays the next call, a realloc that moves its block, as far as
// where the new block is allocated and the old one is not yet freed. It is the
// last step that the player can take.
func (p *Player) StepHalfway() error {
	if err := p.fillBatch(); err != nil {
		return err
	}
	c := &p.batch[0]
	return p.step(&trace.Call{Op: trace.Malloc, Size: c.Size, Result: p.blocks.Len(), Stack: c.Stack, Line: c.Line})
}

func (p *Player) sizeOf(slot int, live *entry) uint64 {
	if live.size == hugeBlock {
		return p.hugeSizes[slot]
	}
	return uint64(live.size - 1)
}

// CallCount returns the counter in stats for calls of one kind, other than writes.
func CallCount(stats *tracker.Stats, op trace.Op) *uint64 {
	return [...]*uint64{
		trace.Malloc: &stats.MallocCalls, trace.Calloc: &stats.CallocCalls, trace.Realloc: &stats.ReallocCalls,
		trace.Memalign: &stats.AlignedCalls, trace.Free: &stats.FreeCalls,
	}[op]
}

// Live yields the live blocks, in no useful order. Unlike the tracker, the
// player knows them on a raw machine too.
func (p *Player) Live() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for i := range p.blocks.Len() {
			if e := p.blocks.At(i); e.size != 0 && !yield(Block{e.ptr, p.sizeOf(i, e), e.site}) {
				return
			}
		}
	}
}
