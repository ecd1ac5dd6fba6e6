package replay

import (
	"context"
	"errors"
	"sort"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
)

// MinArena is how small an arena can serve a trace.
//
// Success is not monotonic in the size. Near the limit a mapping fails and the
// request is served from a segment instead, which changes every later address.
// So bisection only finds a size that works above one that does not, and the
// sizes below it are then tried one by one, for as long as that is quick.
type MinArena struct {
	// Size served the whole trace when it was run. It is 0 if not even the
	// largest arena did.
	Size uint64 `json:"size"`
	// TriedFrom is the lowest of the sizes directly below Size, a page apart,
	// that were all run and all failed. It is Size if there are none.
	TriedFrom uint64 `json:"tried_from"`
	// Floor is the size below which the live chunks alone do not fit.
	Floor uint64 `json:"floor"`
	// Smallest says that no size between the two is left untried.
	Smallest bool `json:"smallest"`
}

// The search below the first answer ends after this much work, counted in
// calls so that the answer is the same on any computer.
const (
	searchAllowance = 20_000_000
	callsPerPage    = 16 // what it costs to touch one
)

// FindMinArena runs the tape in arenas of many sizes, each of which it first
// passes to trying.
func (t *Tape) FindMinArena(ctx context.Context, settings machine.Settings, trying func(arena uint64)) (*MinArena, error) {
	settings.StopAt = 0 // the question is about the whole trace
	s := &arenaSearch{ctx: ctx, tape: t, settings: t.Lighter(settings), trying: trying, served: map[uint64]bool{}}
	floor, largest, err := s.bounds()
	if err != nil {
		return nil, err
	}
	found := &MinArena{Floor: floor}
	if floor <= largest {
		found.Size = s.bisect(floor, largest)
	}
	found.TriedFrom, s.work = found.Size, 0
	for size := found.Size; size > floor && s.err == nil && (s.work < searchAllowance || size == found.Size); {
		if size -= heap.PageSize; s.serves(size) {
			found.Size = size
		}
		found.TriedFrom = size
	}
	found.Smallest = found.TriedFrom == floor
	return found, s.err
}

type arenaSearch struct {
	ctx      context.Context
	tape     *Tape
	settings machine.Settings
	trying   func(arena uint64)

	served map[uint64]bool
	work   uint64
	err    error // once set, no arena serves
}

// bounds returns the least arena that could hold the live chunks, and the
// largest that the machine can have.
func (s *arenaSearch) bounds() (floor, largest uint64, err error) {
	m, err := machine.New("", s.settings)
	if err != nil {
		return 0, 0, err
	}
	defer m.Close()
	layout, guard := m.Heap.Layout(), m.Tracker.Guard()
	var sizes table[uint64] // by slot
	var live, peak uint64
	err = s.tape.Each(s.ctx, func(c *trace.Call) {
		if c.Pointer == trace.Live && c.Op != trace.Write {
			live -= *sizes.at(c.Block)
			*sizes.at(c.Block) = 0
		}
		if c.Result != 0 && !c.Pointer.Bad() && (c.Size != 0 || c.Op != trace.Realloc || c.Pointer == trace.Null) {
			size := layout.SizeFor(min(c.Bytes(), heap.MaxArena) + guard)
			*sizes.at(c.Result), live = size, live+size
			peak = max(peak, live)
		}
	})
	floor = max(heap.MinArena, chunk.RoundUp(chunk.Reserved+peak, heap.PageSize))
	return floor, min(heap.MaxArena, layout.MaxWord&^(heap.PageSize-1)), err
}

// bisect returns a size that serves, with the floor or a failure just below
// it, or 0.
func (s *arenaSearch) bisect(floor, largest uint64) uint64 {
	low, high := floor, floor
	for step := chunk.RoundUp(floor/16, heap.PageSize); !s.serves(high); step *= 2 {
		if high == largest || s.err != nil {
			return 0
		}
		low, high = high+heap.PageSize, min(high+step, largest)
	}
	sizeAt := func(page int) uint64 { return low + uint64(page)*heap.PageSize }
	return sizeAt(sort.Search(int((high-low)/heap.PageSize), func(page int) bool { return s.serves(sizeAt(page)) }))
}

func (s *arenaSearch) serves(arena uint64) bool {
	if served, tried := s.served[arena]; tried || s.err != nil {
		return served
	}
	s.trying(arena)
	s.settings.Heap.Arena = arena
	m, err := machine.New("", s.settings)
	if err != nil {
		s.err = err
		return false
	}
	defer m.Close()
	err = NewPlayer("", s.tape.Rewound(), m).RunWith(s.ctx, func(*trace.Call) { s.work++ })
	s.work += callsPerPage * m.Heap.MaxFootprint() / heap.PageSize
	if _, refused := errors.AsType[*Refusal](err); !refused {
		s.err = err
	}
	s.served[arena] = err == nil
	return err == nil
}
