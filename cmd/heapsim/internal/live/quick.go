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
		if head, guard := block-p.base-1, block-p.base+calls[i].Size; head < guard && guard < uint64(len(p.Arena)) {
			sum += p.Arena[head] + p.Arena[guard]
		}
	}
	p.stock.touched = sum
}

var filled = bytes.Repeat([]byte{preload.FreedByte}, preload.QuickFreeBytes)

// freeFilled makes a free. The tracker will fill the block as the program
// already has, so whatever was written to it since then is put back, to be
// found in the quarantine.
func (p *process) freeFilled(c *preload.Call) {
	var block, written []byte
	if start := c.Arg - p.base; c.Size <= preload.QuickFreeBytes && start <= uint64(len(p.Arena))-c.Size {
		block = p.Arena[start:][:c.Size]
	}
	if !bytes.Equal(block, filled[:len(block)]) {
		written = slices.Clone(block)
	}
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

// patience is how many allocations are served one by one. A small program so
// gets exactly the addresses that the allocator would give it.
const patience = 4096

// restock follows an allocation that the program has waited for. A size that
// is asked for again and again gets twice as many chunks each time.
func (p *process) restock(size uint64) {
	if p.stock.waits++; p.stock.waits < patience || size > preload.StockBytes || !p.keepsStock {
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
	typ := typeOf(c.Family)
	switch preload.Op(c.Arg) {
	case preload.Calloc:
		typ = tracker.Calloc
	case preload.Realloc:
		typ = tracker.Realloc
	}
	// A chunk is passed over if a signal handler has jumped out of the call that took it.
	for s := &p.stock.shelves[preload.ShelfFor(min(c.Size, preload.StockBytes))]; len(s.chunks) > 0; {
		chunk := s.chunks[len(s.chunks)-1]
		if s.chunks = s.chunks[:len(s.chunks)-1]; p.base+uint64(chunk.Addr) == c.Result {
			p.machine.Tracker.Claim(chunk, typ, min(c.Size, preload.StockBytes), p.siteOf(c.Stack).id)
			return
		}
	}
}
