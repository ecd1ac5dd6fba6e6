// Package account says what every byte of a heap's footprint is used for, at
// one moment of a replay.
//
// The heap's tags say where the chunks are, and the player knows how much of
// each the program asked for. No figure is what the others leave over, so
// their sum being the footprint is a check on both.
package account

import (
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/heap"
)

// Bytes is the footprint, in parts that add up to it.
type Bytes struct {
	Payload uint64 `json:"payload"` // what the program asked for
	Head    uint64 `json:"head"`
	Footer  uint64 `json:"footer"`
	Padding uint64 `json:"padding"` // the rest of each live chunk
	Guard   uint64 `json:"guard"`
	Held    uint64 `json:"held"` // freed chunks that the tracker keeps from the allocator

	SmallBins uint64 `json:"small_bins"`
	TreeBins  uint64 `json:"tree_bins"`
	DV        uint64 `json:"dv"`
	Top       uint64 `json:"top"`

	// The textbook's allocators have these instead of the four above.
	FreeBetween uint64 `json:"free_between,omitempty"`
	FreeAtEnd   uint64 `json:"free_at_end,omitempty"` // the last block, which can grow

	// Segments is what lies before and after the chunks of each segment and
	// each direct mapping, such as a prologue and an epilogue.
	Segments uint64 `json:"segment_overhead"`
}

// Free returns the bytes in free chunks.
func (b *Bytes) Free() uint64 { return b.Holes() + b.Top + b.FreeAtEnd }

// Holes returns the bytes in free chunks other than the one that can grow.
func (b *Bytes) Holes() uint64 { return b.SmallBins + b.TreeBins + b.DV + b.FreeBetween }

// An Account describes a heap at one moment.
type Account struct {
	Footprint uint64 `json:"footprint"`
	Blocks    uint64 `json:"blocks"`
	Bytes     Bytes  `json:"bytes"`
	FreeSpace
	Separators []Group      `json:"walls,omitempty"`
	Terms      *parts.Terms `json:"-"`

	hasTop bool // and so dlmalloc's kinds of free chunk, and not the textbook's
}

// ErrDamaged is the cause when a heap's tags cannot be believed.
var ErrDamaged = errors.New("the heap is too damaged to account for")

// Take walks the player's heap.
func Take(player *replay.Player) (*Account, error) {
	h := player.Machine.Heap
	t := &taker{heap: h, description: h.Describe(), layout: h.Layout(), mapped: map[chunk.Chunk]bool{}}
	t.Footprint, t.Terms, t.hasTop = h.Footprint(), parts.TermsOf(h), len(h.Unlisted()) > 0
	t.FreeSpace = newFreeSpace(t.description)
	for _, segment := range h.Segments() {
		if err := t.addSegment(segment); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	for _, mapping := range h.Mappings() {
		t.mapped[mapping.Chunk.Chunk] = true
		t.inUse += t.sizeInMapping(mapping.Chunk.Size)
		t.Bytes.Segments += mapping.Size - t.sizeInMapping(mapping.Chunk.Size)
	}
	if err := t.addBlocks(player); err != nil {
		return nil, err
	}
	t.dropEmpty()
	t.Separators = t.pairs.bySite(player)
	return new(t.Account), nil
}

type taker struct {
	Account
	heap        heap.Allocator
	description *heap.Description
	layout      *chunk.Layout
	mapped      map[chunk.Chunk]bool
	inUse       uint64 // bytes in live chunks
	pairs       pairs
}

// sizeInMapping returns what a mapped chunk would measure in a segment, where
// a chunk lends its first word and borrows the next one's.
func (t *taker) sizeInMapping(size uint64) uint64 { return size - 2*t.layout.Word + t.layout.Overhead }

func (t *taker) addSegment(segment heap.Segment) error {
	b := &t.Bytes
	end := chunk.Chunk(segment.Base) // of the latest chunk
	var previous chunk.Span          // the latest free chunk
	for c, fault := range t.heap.ChunksFrom(segment, 0) {
		if fault != nil {
			return fault
		}
		b.Segments += uint64(c.Chunk - end)
		end = c.Next()
		list := -1
		if c.State == heap.Binned {
			list = t.description.ListFor(c.Size)
		}
		canGrow := c.State == heap.Top || !t.hasTop && heap.Addr(end.Plus(t.layout.Word)) == segment.End()
		switch {
		case c.State == heap.Live:
			t.inUse += c.Size
			continue
		case !c.State.IsFree():
			b.Segments += c.Size
			continue
		case c.State == heap.Top:
			b.Top += c.Size
		case canGrow:
			b.FreeAtEnd += c.Size
		case !t.hasTop:
			b.FreeBetween += c.Size
		case c.State == heap.DV:
			b.DV += c.Size
		case t.description.Lists[list].FirstBit == 0: // it is no trie
			b.SmallBins += c.Size
		default:
			b.TreeBins += c.Size
		}
		t.addFree(c, list)
		t.pairs.consider(previous, c.Span, canGrow)
		previous = c.Span
	}
	b.Segments += uint64(segment.End() - heap.Addr(end))
	return nil
}

// addBlocks divides the live chunks up.
func (t *taker) addBlocks(player *replay.Player) error {
	b, guard := &t.Bytes, player.Machine.Tracker.Guard()
	var owned uint64
	for block := range player.Live() {
		c := t.layout.ChunkOf(block.Ptr.Addr())
		head, _ := t.heap.Memory().Peek(block.Ptr.Addr() - heap.Addr(t.layout.Word))
		size := t.layout.SizeIn(chunk.Tag(head))
		if t.mapped[c] {
			size = t.sizeInMapping(size)
		}
		needed := t.layout.Overhead + block.Size + guard
		if owned += size; size < needed || owned > t.inUse {
			return fmt.Errorf("%w: the %s of %v does not match its block", ErrDamaged, t.Terms.Head, c)
		}
		t.Blocks++
		b.Payload += block.Size
		b.Padding += size - needed
	}
	b.Head, b.Footer, b.Guard = t.Blocks*t.layout.Word, t.Blocks*(t.layout.Overhead-t.layout.Word), t.Blocks*guard
	b.Held = t.inUse - owned
	return nil
}
