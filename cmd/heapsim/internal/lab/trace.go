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

// pointer returns the name of the block's pointer, where calls are shown as C.
func (c Call) pointer() string { return fmt.Sprint("p", c.Block) }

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

// repair makes a correct list of any part of one, and numbers its blocks afresh.
// A free with no block goes, and a realloc with none becomes a malloc.
func repair(calls []Call) []Call {
	repaired := make([]Call, 0, len(calls))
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
		repaired = append(repaired, c)
	}
	return repaired
}
