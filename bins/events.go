package bins

import (
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// Placed follows [event.Listed], and says where in its bin the chunk went.
type Placed struct {
	event.Decision
	Place Place
	At    chunk.Chunk // its parent, the node whose ring it joined, or the bin's head
}

// Place is where in its bin a chunk went.
type Place uint8

// The places in a bin.
const (
	AtFront Place = iota // first in a small bin
	AsRoot               // root of an empty tree bin
	AsLeft               // a new leaf, child[0] of its parent
	AsRight              // a new leaf, child[1] of its parent
	InRing               // directly after the node of its size
)

func placeOf(at slot) Place {
	if at.parent < chunk.Reserved {
		return AsRoot
	}
	return AsLeft + Place(at.side-chunk.Left)
}

// Replaced follows [event.Unlisted] when another chunk took the node's place in the trie.
type Replaced struct {
	event.Decision
	Node, Heir chunk.Chunk
	WasLeaf    bool // Heir was a leaf below Node, and not its ring mate
}

// Searching is a stage of [Core.BestFit].
type Searching struct {
	event.Decision
	Bin   Bin
	Stage Stage
}

// Stage is one of the three places where [Core.BestFit] looks.
type Stage uint8

// The stages of a search.
const (
	OwnBin        Stage = iota // down the request's own bin, by its bits
	PassedSubtree              // keeping left in the last right subtree passed by
	NextBin                    // keeping left in the next bin that holds a chunk
)

// Examined is a trie node that a search weighed.
type Examined struct {
	event.Decision
	chunk.Span
	Need uint64
	Best bool // it is the best fit so far
}

// Stepped is one step down a trie, to search or to insert.
type Stepped struct {
	event.Decision
	From chunk.Span
	Key  uint64      // the size whose bits lead the way
	Bit  int         // the bit of Key that was tested
	Side chunk.Field // chunk.Left for a 0, chunk.Right for a 1
}

// listed emits the events for a chunk that has entered its bin.
func (b *Bins) listed(s chunk.Span, place Place, at chunk.Chunk) {
	event.Emit(b.events, event.Listed{Span: s, List: int(For(s.Size))})
	event.Emit(b.events, Placed{Place: place, At: at})
}

// unlisted emits the event for a chunk that has left its bin.
func (b *Bins) unlisted(s chunk.Span) {
	bin := For(s.Size)
	event.Emit(b.events, event.Unlisted{Span: s, List: int(bin), Emptied: !b.occupied.Has(bin)})
}
