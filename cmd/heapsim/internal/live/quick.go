package live

import (
	"bytes"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// This file is heapsim's side of the calls that the program does not wait for;
// see quick.c in package preload. They are dealt with only while the program
// waits for another, so every run of one thread finds the same.

// freesQuickly reports whether every small block goes into quarantine. A free
// then changes nothing that the program could see, but for the fill.
func freesQuickly(s *machine.Settings) bool {
	return !s.Raw && s.Quarantine >= 2*preload.QuickFreeBytes+uint64(max(s.Guard, 0))
}

// keepsStock reports whether chunks may be taken ahead. Not if the user has
// asked for a call to fail, or for memory to be short.
func keepsStock(s *machine.Settings) bool {
	return freesQuickly(s) && s.FillNew == 0 && s.FailAt == 0 && s.StopAt == 0 && s.Heap.Limit == 0 && s.Heap.Arena >= heap.DefaultArena
}

// lookAhead is how many calls have their memory fetched at once.
const lookAhead = 32

// prefetch touches the blocks that calls concern. The program has just written
// them on another core, and these loads do not wait for each other.
func (p *process) prefetch(calls []preload.Call) {
	var sum byte
	for i := range calls {
		block := calls[i].Arg
		if calls[i].Op == preload.FromStock {
			block = calls[i].Result
		}
		if head, guard := block-p.Base-1, block-p.Base+calls[i].Size; head < guard && guard < uint64(len(p.Arena)) {
			sum += p.Arena[head] + p.Arena[guard]
		}
	}
	p.stock.touched = sum
}

var filled = bytes.Repeat([]byte{preload.FreedByte}, preload.QuickFreeBytes)

// writtenSinceFill returns a block that the program has filled as freed, and a
// copy if it has written there since. The tracker is about to fill it again, so
// the copy must be put back, to be found in the quarantine.
func (p *process) writtenSinceFill(pointer, size uint64) (block, written []byte) {
	if start := pointer - p.Base; size <= preload.QuickFreeBytes && start <= uint64(len(p.Arena))-size {
		block = p.Arena[start:][:size]
	}
	if !bytes.Equal(block, filled[:len(block)]) {
		written = slices.Clone(block)
	}
	return block, written
}

func (p *process) freeFilled(c *preload.Call) {
	block, written := p.writtenSinceFill(c.Arg, c.Size)
	p.serve(c)
	copy(block, written)
}

// stock is the chunks that a process has been given ahead.
type stock struct {
	waits   int  // calls to allocate that it has waited for
	touched byte // keeps the loads of a prefetch
	shelves [preload.Shelves]shelf
}

type shelf struct {
	chunks []tracker.Reservation // the last is taken first
	batch  int                   // how many it was given last time
}

// servedSingly is how many allocations are served one by one. A small program so
// gets exactly the addresses that the allocator would give it.
const servedSingly = 4096

// restock follows an allocation that the program has waited for. A size that
// is asked for again and again gets twice as many chunks each time.
func (p *process) restock(size uint64) {
	if p.stock.waits++; p.stock.waits < servedSingly || size > preload.StockBytes || !p.keepsStock {
		return
	}
	index := preload.ShelfFor(size)
	s := &p.stock.shelves[index]
	if len(s.chunks) > 0 { // as when a signal handler has asked
		return
	}
	const mostBytes = 32 << 10
	s.batch = min(2*s.batch+1, preload.ShelfDepth, mostBytes/int(size+1))
	for range s.batch {
		if chunk, ok := p.machine.Tracker.Reserve(uint64(index) * preload.StockStep); ok {
			s.chunks = append(s.chunks, chunk)
		}
	}
	slices.Reverse(s.chunks)
	addresses := p.Restock(index, len(s.chunks))
	for i, chunk := range s.chunks {
		addresses[i] = uint64(chunk.Addr)
	}
}

// claim tells the tracker of a block that the program has taken from its stock.
func (p *process) claim(c *preload.Call) {
	typ := types[c.Family]
	switch preload.Op(c.Arg) {
	case preload.Calloc:
		typ = tracker.Calloc
	case preload.Realloc:
		typ = tracker.Realloc
	}
	if chunk, ok := p.taken(c.Result, c.Size); ok {
		p.machine.Tracker.Claim(chunk, typ, c.Size, p.siteOf(c.Stack).id)
	}
}

// claimMoved is claim for a realloc.
func (p *process) claimMoved(c *preload.Call) {
	oldSize, size := c.Size>>32, uint64(uint32(c.Size))
	if chunk, ok := p.taken(c.Result, size); ok {
		block, written := p.writtenSinceFill(c.Arg, oldSize)
		p.machine.Tracker.ClaimMoved(chunk, p.pointer(c.Arg), size, p.siteOf(c.Stack).id)
		copy(block, written)
	}
}

// taken removes a chunk from the stock. One before it is passed over if a signal
// handler has jumped out of the call that took it.
func (p *process) taken(pointer, size uint64) (tracker.Reservation, bool) {
	for size <= preload.StockBytes && len(p.stock.shelves[preload.ShelfFor(size)].chunks) > 0 {
		s := &p.stock.shelves[preload.ShelfFor(size)]
		chunk := s.chunks[len(s.chunks)-1]
		if s.chunks = s.chunks[:len(s.chunks)-1]; p.Base+uint64(chunk.Addr) == pointer {
			return chunk, true
		}
	}
	return tracker.Reservation{}, false
}
