package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// A Trace is a list of calls, all of them correct.
type Trace struct {
	Name  string
	Calls []Call
	Notes []string
}

// A Call is a malloc, calloc, realloc, memalign or free.
type Call struct {
	Op    trace.Op
	Block int    // from 1, in order of allocation, and kept by realloc; 0 for free(NULL)
	Size  uint64 // of the whole block
	Count uint64 // of a calloc's elements
	Line  int
	// IsFirst marks a realloc of NULL.
	IsFirst bool
}

func (c Call) frees() bool {
	return c.Op == trace.Free || c.Op == trace.Realloc && c.Size == 0 && !c.IsFirst
}

const (
	// defaultLimit is more than any course's traces need.
	defaultLimit = 256 << 20
	// MaxLimit is the room between the heap's start and 2 GiB, less the driver's own.
	MaxLimit = 1536 << 20
	// headroom is how many times its live bytes a trace is given.
	headroom = 4
	maxCalls = 10_000_000
)

// Read takes the calls of a trace. It leaves out the program's own mistakes,
// which no allocator has to survive.
func Read(ctx context.Context, name string, reader *trace.Reader) (*Trace, error) {
	t := &Trace{Name: name}
	blockIn := map[int]int{} // by slot
	var live ledger
	var blocks, mistakes int
	for {
		c, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		call := Call{Op: c.Op, Size: c.Bytes(), Count: c.Count, Line: c.Line}
		switch {
		case c.Op == trace.Exec: // only the last program of a process is tested
			t.Calls, live, blocks = nil, ledger{}, 0
			continue
		case c.Failed, c.Op == trace.Write, !c.Op.IsCall():
			continue
		case c.Overflows():
			mistakes++
			continue
		case c.Pointer == trace.Live:
			call.Block = blockIn[c.Block]
		case c.Pointer.Bad() && (call.frees() || c.Result == 0):
			mistakes++
			continue
		case c.Op != trace.Free:
			blocks++
			call.Block, call.IsFirst = blocks, c.Op == trace.Realloc
		}
		blockIn[c.Result] = call.Block
		live.apply(call)
		if call.Size > MaxLimit || live.need() > MaxLimit/2 {
			return nil, &trace.Error{File: name, Line: c.Line, Err: fmt.Errorf(
				"with this request of %s, more is live than the %s that lab has room for", words.Count(call.Size, "byte"), humanize.IBytes(MaxLimit/2))}
		} else if len(t.Calls) == maxCalls {
			return nil, &trace.Error{File: name, Line: c.Line, Err: fmt.Errorf("lab takes at most %s", words.Count(maxCalls, "call"))}
		}
		t.Calls = append(t.Calls, call)
	}
	t.Notes = reader.Notes()
	if mistakes > 0 {
		t.Notes = append(t.Notes, "left out, as the traced program's own mistake: "+words.Count(mistakes, "bad call"))
	}
	if processes := reader.Processes(); len(processes) > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("the trace has %d processes, and one is used; --pid picks another", len(processes)))
	}
	return t, nil
}

// A ledger follows the live blocks through a list of calls.
type ledger struct {
	tracker.Stats
	blocks []entry // by number
}

type entry struct {
	size uint64
	live bool
}

func (l *ledger) block(number int) *entry {
	for len(l.blocks) <= number {
		l.blocks = append(l.blocks, entry{})
	}
	return &l.blocks[number]
}

func (l *ledger) apply(c Call) {
	*[...]*uint64{
		trace.Malloc: &l.MallocCalls, trace.Calloc: &l.CallocCalls, trace.Realloc: &l.ReallocCalls,
		trace.Memalign: &l.AlignedCalls, trace.Free: &l.FreeCalls,
	}[c.Op]++
	b := l.block(c.Block)
	if b.live {
		l.ActiveBlocks, l.ActiveBytes = l.ActiveBlocks-1, l.ActiveBytes-b.size
	}
	if *b = (entry{c.Size, !c.frees()}); b.live {
		l.ActiveBlocks, l.ActiveBytes = l.ActiveBlocks+1, l.ActiveBytes+b.size
	}
	l.PeakBlocks, l.PeakBytes = max(l.PeakBlocks, l.ActiveBlocks), max(l.PeakBytes, l.ActiveBytes)
}

func ledgerOf(calls []Call) *ledger {
	l := &ledger{}
	for _, c := range calls {
		l.apply(c)
	}
	return l
}

// need is about the smallest heap that could serve the calls so far.
func (l *ledger) need() uint64 {
	const perBlock = 32
	return l.PeakBytes + perBlock*l.PeakBlocks
}

// limitFor returns how large the heap may grow. The course's own limit holds
// only for a trace that fits it, so that a sound allocator never runs out.
func (a *Allocator) limitFor(calls []Call) uint64 {
	if a.options.Limit != 0 {
		return a.options.Limit
	}
	need := ledgerOf(calls).need()
	if a.courseLimit > need+need/8 {
		return min(a.courseLimit, MaxLimit)
	}
	const unit = 1 << 20
	return min(max(defaultLimit, headroom*need/unit*unit), MaxLimit)
}

// adapt returns the calls as this allocator's own driver could make them.
func (a *Allocator) adapt(calls []Call) (adapted []Call) {
	hasCalloc, hasRealloc := a.entry("calloc") != "", a.entry("realloc") != ""
	var live ledger
	moved := map[int]int{} // the blocks that stand for others, where there is no realloc
	for i, c := range calls {
		isNew := live.block(c.Block).size == 0
		live.apply(c)
		old := cmp.Or(moved[c.Block], c.Block)
		if c.Op == trace.Memalign || c.Op == trace.Calloc && (!hasCalloc || c.Size == 0) {
			c.Op = trace.Malloc
		}
		if c.Op == trace.Realloc && (a.isClassic || !hasRealloc) {
			switch {
			case c.Size == 0:
				c.Op = trace.Free
			case isNew:
				c.Op = trace.Malloc
			case !hasRealloc:
				moved[c.Block] = len(calls) + i
				adapted = append(adapted, Call{Op: trace.Malloc, Block: moved[c.Block], Size: c.Size, Line: c.Line}, Call{Op: trace.Free, Block: old, Line: c.Line})
				continue
			}
		}
		if c.Block = old; !a.isClassic || c.Size > 0 || c.Op == trace.Free && !isNew {
			adapted = append(adapted, c)
		}
	}
	return adapted
}

// mend makes a correct list of any part of one, and numbers its blocks afresh.
// A free with no block goes, and a realloc with none becomes a malloc.
func mend(calls []Call) []Call {
	mended := make([]Call, 0, len(calls))
	numbers := make(map[int]int, len(calls)/2)
	blocks := 0
	for _, c := range calls {
		number, isLive := numbers[c.Block]
		switch {
		case isLive && c.frees():
			delete(numbers, c.Block)
		case isLive, c.Block == 0:
		case c.frees():
			continue
		default:
			if c.Op == trace.Realloc && !c.IsFirst {
				c.Op = trace.Malloc
			}
			blocks++
			number, numbers[c.Block] = blocks, blocks
		}
		c.Block = number
		mended = append(mended, c)
	}
	return mended
}
