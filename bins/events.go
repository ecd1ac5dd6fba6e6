package bins

import "github.com/heapsim/heapsim/chunk"

// Inserted is the event for a chunk that entered a bin.
type Inserted struct {
	chunk.Span
	Bin   Bin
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

func placeOf(at place) Place {
	if at.parent < chunk.Reserved {
		return AsRoot
	}
	return AsLeft + Place(at.side-chunk.Left)
}

// Removed is the event for a chunk that left its bin.
type Removed struct {
	chunk.Span
	Bin     Bin
	Emptied bool // the bin's bit in the map was cleared
}

// Replaced follows [Removed] when another chunk took the node's place in the trie.
type Replaced struct {
	Node, Heir chunk.Chunk
	WasLeaf    bool // Heir was a leaf below Node, and not its ring mate
}

// Searching is the event for a stage of [Bins.BestFit].
type Searching struct {
	Bin   Bin
	Stage Stage
}

// Stage is one of the three places where [Bins.BestFit] looks.
type Stage uint8

// The stages of a search.
const (
	OwnBin        Stage = iota // down the request's own bin, by its bits
	PassedSubtree              // keeping left in the last right subtree passed by
	NextBin                    // keeping left in the next bin that holds a chunk
)

// Examined is the event for a trie node that a search weighed.
type Examined struct {
	chunk.Span
	Need uint64
	Best bool // it is the best fit so far
}

// Stepped is the event for one step down a trie, to search or to insert.
type Stepped struct {
	From chunk.Span
	Key  uint64      // the size whose bits lead the way
	Bit  int         // the bit of Key that was tested
	Side chunk.Field // chunk.Left for a 0, chunk.Right for a 1
}
