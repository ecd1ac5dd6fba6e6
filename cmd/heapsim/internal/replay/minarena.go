package replay

import (
	"context"
	"errors"
	"sort"
	"sync"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/table"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
)

// MinArena is how little memory serves a trace.
type MinArena struct {
	// Minimum is the --arena for the user's settings. Beyond the heap it holds the
	// reserved start, and the gaps between mappings.
	Minimum
	// These two are values of --limit, and so bytes of heap. The first is nil for
	// an allocator that never uses mmap.
	WithMmap    *Minimum `json:"with_mmap,omitempty"`
	WithoutMmap *Minimum `json:"without_mmap"`
}

// A Minimum is the result of one search.
//
// With mmap, success is not monotonic in the size. Near the limit a mapping fails
// and the request is served from a segment instead, which changes every later
// address. So bisection only finds a size that works above one that does not, and
// the sizes below it are then tried one by one, for as long as that is quick.
type Minimum struct {
	// Size served the whole trace when it was run. It is 0 if not even the
	// largest machine did.
	Size uint64 `json:"size"`
	// TriedFrom is the lowest of the sizes directly below Size, a page apart,
	// that were all run and all failed. It is Size if there are none.
	TriedFrom uint64 `json:"tried_from"`
	// Floor is a size below which none can serve.
	Floor uint64 `json:"floor"`
	// Smallest says that no size between the two is left untried.
	Smallest bool `json:"smallest"`
}

// The search below the first answer ends after this much work, counted in
// calls so that the answer is the same on any computer.
const (
	searchAllowance = 20_000_000
	callsPerPage    = 128  // what it costs to touch one
	bytesPerCall    = 1024 // that realloc moves in the time of one
)

// FindMinArena plays the last program of some filled calls on machines of many sizes.
func FindMinArena(ctx context.Context, calls *trace.Calls, settings machine.Settings) (*MinArena, error) {
	settings.StopAt, settings.Heap.Limit = 0, 0 // the question is about the whole trace
	settings = Lighter(settings, calls)
	floor, bits, err := liveChunkBytes(ctx, calls, settings)
	if err != nil {
		return nil, err
	}
	found, largest := &MinArena{}, largestArena(bits)
	var searches sync.WaitGroup
	var errs [3]error
	run := func(i int, noMmap bool, find func(*search)) {
		s := &search{ctx: ctx, calls: calls, settings: settings, largest: largest, floor: floor}
		s.settings.Heap.NoMmap = noMmap
		searches.Go(func() { find(s); errs[i] = s.err })
	}
	run(0, true, func(s *search) { found.WithoutMmap = s.limitWithSbrk() })
	if !settings.IsTextbook() {
		run(1, false, func(s *search) { found.WithMmap = s.smallest(0, s.limited) })
	}
	if !settings.IsTextbook() && !settings.Heap.NoMmap {
		run(2, false, func(s *search) { found.Minimum = *s.smallest(chunk.Reserved, s.inArena) })
		searches.Wait()
	} else if searches.Wait(); found.WithoutMmap.Size != 0 {
		arena := func(heapBytes uint64) uint64 { return chunk.Reserved + chunk.RoundUp(heapBytes, heap.PageSize) }
		limit := found.WithoutMmap
		found.Minimum = Minimum{arena(limit.Size), arena(limit.TriedFrom), arena(limit.Floor), limit.Smallest}
	}
	return found, errors.Join(errs[:]...)
}

// liveChunkBytes returns the most that the live chunks take at once, in whole
// pages, and the machine's word size.
func liveChunkBytes(ctx context.Context, calls *trace.Calls, settings machine.Settings) (peak uint64, bits int, err error) {
	m, err := machine.New("", settings)
	if err != nil {
		return 0, 0, err
	}
	defer m.Close()
	layout, guard := m.Heap.Layout(), m.Tracker.Guard()
	var sizes table.Of[uint64] // by slot
	var live uint64
	err = calls.LastProgram().Each(ctx, func(c *trace.Call) {
		if c.Pointer == trace.Live && c.Op != trace.Write && !c.Failed {
			live -= *sizes.At(c.Block)
			*sizes.At(c.Block) = 0
		}
		if c.Result != 0 && !c.Pointer.Bad() && (c.Size != 0 || c.Op != trace.Realloc || c.Pointer == trace.Null) {
			size := layout.SizeFor(min(c.Bytes(), heap.MaxArena) + guard)
			*sizes.At(c.Result), live = size, live+size
			peak = max(peak, live)
		}
	})
	return chunk.RoundUp(max(peak, 1), heap.PageSize), m.Settings.Heap.Bits, err
}

type search struct {
	ctx      context.Context
	calls    *trace.Calls
	settings machine.Settings
	floor    uint64 // of the heap
	largest  uint64 // arena

	footprint uint64 // at the peak of the latest run
	work      uint64
	err       error // once set, no size serves
}

// limitWithSbrk needs no search. A failed sbrk fails the request, so the heap
// needs just what it takes when there is room. Only a quarantine gives way.
func (s *search) limitWithSbrk() *Minimum {
	if s.settings.Quarantine != 0 {
		return s.smallest(0, s.limited)
	}
	for arena := min(max(4*s.floor, smallArena), s.largest); !s.inArena(arena); arena = min(4*arena, s.largest) {
		if arena == s.largest {
			return &Minimum{Floor: s.floor}
		}
	}
	size := max(s.footprint, 1)
	return &Minimum{Size: size, TriedFrom: size, Floor: size, Smallest: true}
}

// smallest searches among sizes that have reserved bytes which are not the heap's.
func (s *search) smallest(reserved uint64, serves func(size uint64) bool) *Minimum {
	served := map[uint64]bool{}
	servesOnce := func(size uint64) bool {
		if _, tried := served[size]; !tried {
			served[size] = serves(size)
		}
		return served[size]
	}
	floor := reserved + s.floor
	found := &Minimum{Floor: floor, Size: bisect(floor, s.largest, servesOnce)}
	found.TriedFrom, s.work = found.Size, 0
	for size := found.Size; size > floor && s.err == nil && (s.work < searchAllowance || size == found.Size); {
		if size -= heap.PageSize; servesOnce(size) {
			found.Size = size
		}
		found.TriedFrom = size
	}
	found.Smallest = found.TriedFrom == floor
	return found
}

// bisect returns a size that serves, with the floor or a failure just below
// it, or 0.
func bisect(floor, largest uint64, serves func(uint64) bool) uint64 {
	low, high := floor, floor
	for step := chunk.RoundUp(floor/16, heap.PageSize); high > largest || !serves(high); step *= 2 {
		if high >= largest {
			return 0
		}
		low, high = high+heap.PageSize, min(high+step, largest)
	}
	sizeAt := func(page int) uint64 { return low + uint64(page)*heap.PageSize }
	return sizeAt(sort.Search(int((high-low)/heap.PageSize), func(page int) bool { return serves(sizeAt(page)) }))
}

// limited is inArena for a limit, in an arena so large that it never matters.
func (s *search) limited(limit uint64) bool {
	s.settings.Heap.Limit = limit
	return s.inArena(min(max(4*limit, smallArena), s.largest))
}

// inArena reports whether all calls are served in an arena of this size.
func (s *search) inArena(arena uint64) bool {
	if s.err != nil {
		return false
	}
	s.settings.Heap.Arena = arena
	m, err := machine.New("", s.settings)
	if err != nil {
		s.err = err
		return false
	}
	defer m.Close()
	player := NewPlayer("", s.calls.LastProgram(), m)
	err = player.Run(s.ctx, func(c *trace.Call) {
		if c.Op == trace.Realloc && !c.Failed && !s.settings.Heap.SkipPayloads && player.Call.Ptr.Addr() != player.Result.Ptr.Addr() {
			s.work += min(c.Size, s.floor) / bytesPerCall
		}
	})
	s.footprint = m.Heap.MaxFootprint()
	s.work += player.Steps + callsPerPage*s.footprint/heap.PageSize
	if _, refused := errors.AsType[*Refusal](err); !refused {
		s.err = err
	}
	return err == nil
}
