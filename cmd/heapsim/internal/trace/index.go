package trace

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/table"
)

// Multiplying by goldenRatio, 2^64/φ, spreads a number over the high bits.
const goldenRatio = 0x9e3779b97f4a7c15

// An index finds slots by their names, and is here because Go's map took half
// the time of reading a trace.
//
// A program's calls come in runs of nearby addresses, so the index keeps those
// together, as a page table does. A leaf has a slot for every sixteenth address
// in a kilobyte. A hash table with linear probing finds the leaf.
type index struct {
	cells  []cell // a power of two, at most half in use
	shift  uint8
	seed   uint64 // random, so that no trace can be made to collide
	leaves table.Of[leaf]
	counts []uint8 // of the names in each leaf; leaf 0 stays empty
	unused []int32 // leaves
}

const leafBits = 6

type leaf [1 << leafBits]int32

type cell struct {
	key  uint64
	leaf int32 // 0 if the cell is empty
}

func newIndex() index {
	const cellBits = 4
	return index{cells: make([]cell, 1<<cellBits), shift: 64 - cellBits, seed: rand.Uint64(), counts: make([]uint8, 1)}
}

func (x index) clone() index {
	x.cells, x.leaves, x.counts, x.unused = slices.Clone(x.cells), x.leaves.Clone(), slices.Clone(x.counts), slices.Clone(x.unused)
	return x
}

// split returns the key of a name's leaf, and its place there.
func split(name uint64) (key, place uint64) {
	const alignmentBits = 4
	rotated := bits.RotateLeft64(name, -alignmentBits)
	return rotated >> leafBits, rotated % (1 << leafBits)
}

func (x *index) home(key uint64) int {
	high, low := bits.Mul64(key^x.seed, goldenRatio)
	return int((high ^ low) * goldenRatio >> (x.shift & 63))
}

func (x *index) after(at int) int { return (at + 1) & (len(x.cells) - 1) }

// find returns the position of key, or of the empty cell where it belongs.
func (x *index) find(key uint64) int {
	at := x.home(key)
	for x.cells[at].key != key && x.cells[at].leaf != 0 {
		at = x.after(at)
	}
	return at
}

// entry returns where the slot that has a name is noted, or else a 0.
func (x *index) entry(name uint64) *int32 {
	key, place := split(name)
	return &x.leaves.At(int(x.cells[x.find(key)].leaf))[place]
}

func (x *index) set(name uint64, slot int32) {
	key, place := split(name)
	n := x.cells[x.find(key)].leaf
	if n == 0 {
		n = x.addLeaf(key)
	}
	entry := &x.leaves.At(int(n))[place]
	if *entry == 0 {
		x.counts[n]++
	}
	*entry = slot
}

func (x *index) addLeaf(key uint64) (n int32) {
	if last := len(x.unused) - 1; last >= 0 {
		n, x.unused = x.unused[last], x.unused[:last]
	} else {
		n, x.counts = int32(len(x.counts)), append(x.counts, 0)
	}
	if old := x.cells; 2*len(x.counts) > len(old) {
		x.cells, x.shift = make([]cell, 2*len(old)), x.shift-1
		for _, c := range old {
			if c.leaf != 0 {
				x.cells[x.find(c.key)] = c
			}
		}
	}
	x.cells[x.find(key)] = cell{key, n}
	return n
}

// remove takes out a name that is present, and its leaf if that is left empty.
// Later cells then move back into the gap, unless that would put them before
// their home.
func (x *index) remove(name uint64) {
	key, place := split(name)
	gap := x.find(key)
	n := x.cells[gap].leaf
	x.leaves.At(int(n))[place] = 0
	if x.counts[n]--; x.counts[n] > 0 {
		return
	}
	x.unused = append(x.unused, n)
	mask := len(x.cells) - 1
	for at := x.after(gap); x.cells[at].leaf != 0; at = x.after(at) {
		if (at-x.home(x.cells[at].key))&mask >= (at-gap)&mask {
			x.cells[gap], gap = x.cells[at], at
		}
	}
	x.cells[gap] = cell{}
}
