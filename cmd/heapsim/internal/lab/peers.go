package lab

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
)

// peers are the allocators to compare with, as --allocator names them.
var peers = []string{"implicit", "explicit", "segregated", "dlmalloc"}

// isTooSlow ends a peer that searches the whole heap on a long trace, and does
// so early if it is far behind.
func isTooSlow(spent time.Duration, done, calls int) bool {
	return spent.Seconds() > 1+5*float64(done)/float64(calls)
}

// newPeer makes a peer with as much memory as the student had. Its word is half
// the alignment, as in the textbook.
func newPeer(name string, j job) (*machine.Machine, error) {
	settings, err := replay.Settings([]machine.Choice{
		{Name: "allocator", Value: name}, {Name: "mmap", Value: "false"}, {Name: "arena", Value: fmt.Sprint(chunk.Reserved + chunk.RoundUp(j.Limit, heap.PageSize))},
		{Name: "bits", Value: fmt.Sprint(min(4*j.Align, 64))}, {Name: "align", Value: fmt.Sprint(j.Align)},
	})
	if err != nil {
		return nil, err
	}
	return machine.New("", settings)
}

// peerRow times the bare allocator as the driver times the student's: the best of a few rounds.
func (a *Allocator) peerRow(name string, result *Result) Row {
	const rounds, enough = 3, 50 * time.Millisecond
	m, err := newPeer(name, result.run.job)
	if err != nil {
		return Row{Allocator: name, Stopped: "no memory to simulate it"}
	}
	defer m.Close()
	h, calls := m.Heap, result.Trace.Calls
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pointers := make([]heap.Addr, len(ledgerOf(calls).blocks))
	best := time.Duration(math.MaxInt64)
	for round := 0; round < rounds && (round == 0 || best < enough); round++ {
		h.Reset()
		clear(pointers)
		start := threadTime()
		for i, c := range calls {
			if err := callPeer(h, c, &pointers[c.Block]); err != nil {
				return Row{Allocator: name, Stopped: fmt.Sprint("out of memory at line ", c.Line)}
			}
			if i%1024 == 0 && (isTooSlow(threadTime()-start, i, len(calls)) || a.ctx.Err() != nil) {
				return Row{Allocator: name, Stopped: "too slow for this trace"}
			}
		}
		best = min(best, threadTime()-start)
	}
	return result.newRow(name, h.MaxFootprint(), best)
}

func callPeer(h heap.Allocator, c Call, p *heap.Addr) (err error) {
	switch {
	case c.frees():
		err = h.Free(*p)
	case c.Op == trace.Calloc:
		*p, err = h.Calloc(1, c.Size)
	case c.Op == trace.Realloc:
		*p, err = h.Realloc(*p, c.Size)
	default:
		*p, err = h.Malloc(c.Size)
	}
	return err
}
