package view

import (
	"slices"
	"strconv"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// block is what a call returned, for as long as it stays at that address.
type block struct {
	ptr    tracker.Ptr
	serial int // from 1; unlike the tracker's ID, a raw machine has one too
	born   int // the call that put it there
	site   *shownSite
	shown  bool // the page has been told of it
}

// shownSite is where a call was made.
type shownSite struct {
	place
	text string
}

// followBlocks notes the blocks that a call has ended and begun.
func (r *Recorder) followBlocks(step *machine.Step) {
	if addr := step.Call.Ptr.Addr(); step.Op == machine.Free || step.Op == machine.Realloc {
		if old := r.blocks[addr]; old != nil && !r.machine.Survives(old.ptr, &step.Result) {
			if delete(r.blocks, addr); old.shown {
				r.Freed[old.serial] = r.calls
			}
		}
	}
	if !step.Op.Allocates() {
		return
	}
	for _, p := range append([]tracker.Ptr{step.Result.Ptr}, step.Ptrs...) {
		if kept := r.blocks[p.Addr()]; kept != nil && step.Op == machine.Realloc {
			kept.ptr = p
		} else if !p.IsNull() {
			r.serial++
			r.blocks[p.Addr()] = &block{ptr: p, serial: r.serial, born: r.calls, site: r.siteOf(step.Site)}
		}
	}
}

// bornAt returns the call that allocated the live block at addr, or 0.
func (r *Recorder) bornAt(addr heap.Addr) int {
	if b := r.blocks[addr]; b != nil {
		return b.born
	}
	return 0
}

func (r *Recorder) siteOf(id tracker.SiteID) *shownSite {
	if r.sites[id] == nil {
		frames := r.machine.Tracker.Frames(id)
		r.sites[id] = &shownSite{r.placeOf(frames), where(frames)}
	}
	return r.sites[id]
}

// nameOf returns the variable that holds a block, else its ID. The call's own
// variable is about to hold the result and, once it is over, no other block.
func (t *tables) nameOf(b *block) string {
	if b == nil {
		return ""
	}
	name, step := "", t.step
	if b.shown = true; t.machine.Name != nil {
		name = t.machine.Name(b.ptr)
	}
	switch {
	case step.Target == "" || !step.Op.Allocates():
	case b.ptr == step.Result.Ptr:
		name = step.Target
	case name == step.Target && t.over:
		name = ""
	}
	if name != "" {
		name = words.Printable(name)
		t.named[name] = uint64(t.layout.ChunkOf(b.ptr.Addr()))
	} else if b.ptr.ID() != 0 {
		name = "#" + strconv.FormatUint(b.ptr.ID(), 10)
	}
	return name
}

// A script's variables change with no event. So before each call the names of all
// chunks are looked up, as long as that stays within an allowance.
const (
	lookupsAtFirst = 200_000
	lookupsPerCall = 4
	mostRenamed    = 100 // chunks in a heap; a larger one has those of the last two calls looked up
)

// renameAll brings the names up to date for the start of a call.
func (t *tables) renameAll() {
	if t.machine.Name == nil {
		return
	}
	if t.lookups -= lookupsPerCall; t.chunks.Len() <= mostRenamed && t.lookups < lookupsAtFirst {
		t.lookups += t.chunks.Len()
		t.chunks.Scan(t.rename)
		return
	}
	for _, start := range t.earlier {
		t.renameAt(start)
	}
}

func (t *tables) renameAt(start uint64) {
	if c, ok := t.chunks.Get(start); ok {
		t.rename(start, c)
	}
}

// rename suits [btree.Map.Scan].
func (t *tables) rename(start uint64, c *shownChunk) bool {
	if c.block != nil && c.name != freedName {
		if name := t.nameOf(c.block); name != c.name {
			c.name, c.untold, t.unsettled = name, true, append(t.unsettled, start)
		}
	}
	return true
}

// freedName is for a chunk that the quarantine, or damage, keeps from the allocator.
const freedName = "(freed)"

// refresh describes a live chunk anew at the end of a call. Its block can change
// with no event, as when a realloc keeps its chunk.
func (t *tables) refresh(start uint64, old *shownChunk) {
	state := heap.Live
	if old.state == heap.Mapped.String() {
		state = heap.Mapped
	}
	c := t.liveChunk(chunk.Span{Chunk: chunk.Chunk(start), Size: old.size}, state)
	if c.size, c.window = old.size, old.window; c.block == nil && t.machine.KeptBack(t.layout.Payload(chunk.Chunk(start))) {
		c.name, c.block = freedName, old.block
		if state == heap.Live && slices.ContainsFunc(c.parts, func(p shownPart) bool { return p.role == parts.Quarantined }) {
			c.state = quarantined
		}
	}
	if c.name != old.name || c.block != old.block || !slices.Equal(c.parts, old.parts) {
		*old = *c
		old.untold = true
	}
}
