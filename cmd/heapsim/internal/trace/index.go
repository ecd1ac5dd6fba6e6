package trace

import (
	"maps"
	"math/bits"
)

// Multiplying by goldenRatio, 2^64/φ, spreads a number over the high bits.
const goldenRatio = 0x9e3779b97f4a7c15

// An index finds slots by their names. A plain map would take half the time of
// reading a trace.
//
// A program's calls come in runs of nearby addresses, so the index keeps those
// together, as a page table does. A leaf has a slot for every sixteenth address
// in a kilobyte. A map finds the leaf, and a cache spares most visits to the map.
type index struct {
	leaves map[uint64]*leaf
	cache  []cachedLeaf // a power of two, and at least twice as many as the leaves
	shift  int          // turns a hash into a place in the cache
	spare  []*leaf
}

const leafBits = 6

type leaf [1 << leafBits]int32

type cachedLeaf struct {
	key  uint64
	leaf *leaf
}

func newIndex() index {
	const cacheBits = 5
	return index{leaves: map[uint64]*leaf{}, cache: make([]cachedLeaf, 1<<cacheBits), shift: 64 - cacheBits}
}

func (x *index) clone() index {
	leaves := maps.Clone(x.leaves)
	for key, l := range leaves {
		leaves[key] = new(*l)
	}
	return index{leaves: leaves, cache: make([]cachedLeaf, len(x.cache)), shift: x.shift}
}

// entry returns where the slot that has a name is noted. A 0 there means none.
func (x *index) entry(name uint64) *int32 {
	rotated := bits.RotateLeft64(name, -alignmentBits)
	key := rotated >> leafBits
	cached := &x.cache[key*goldenRatio>>(x.shift&63)]
	// After a loop Go knows that the leaf is not nil, and does not load its start to see.
	for cached.key != key || cached.leaf == nil {
		*cached = cachedLeaf{key, x.leafFor(key)}
	}
	return &cached.leaf[rotated%(1<<leafBits)]
}

// leafFor makes the leaf if there is none.
func (x *index) leafFor(key uint64) *leaf {
	l := x.leaves[key]
	if l != nil {
		return l
	}
	if 2*len(x.leaves) >= len(x.cache) {
		x.dropEmptyLeaves()
	}
	if last := len(x.spare) - 1; last >= 0 {
		l, x.spare = x.spare[last], x.spare[:last]
	} else {
		l = new(leaf)
	}
	clear(l[:]) // fresh memory that is read before it is written faults twice
	x.leaves[key] = l
	return l
}

// dropEmptyLeaves empties the cache too, and enlarges it if many leaves are left.
func (x *index) dropEmptyLeaves() {
	for key, l := range x.leaves {
		if *l == (leaf{}) {
			delete(x.leaves, key)
			x.spare = append(x.spare, l)
		}
	}
	if clear(x.cache); 3*len(x.leaves) >= len(x.cache) {
		x.cache, x.shift = make([]cachedLeaf, 2*len(x.cache)), x.shift-1
	}
}
