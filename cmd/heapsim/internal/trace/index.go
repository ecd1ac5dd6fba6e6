package trace

import (
	"math/bits"
	"math/rand/v2"
)

// Multiplying by goldenRatio, 2^64/φ, spreads a number over the high bits.
const goldenRatio = 0x9e3779b97f4a7c15

// An index finds slots by their names. It is a hash table with linear probing,
// and is here because Go's map took half the time of reading a trace. It holds
// only the hashes; the names themselves are in the slots.
type index struct {
	cells []cell // a power of two, at most two thirds in use
	used  int
	shift uint8
	seed  uint64 // random, so that no trace can be made to collide
}

type cell struct {
	hash uint32
	slot int32 // 0 if the cell is empty
}

func newIndex(size int) index {
	return index{cells: make([]cell, size), shift: uint8(32 - bits.TrailingZeros(uint(size))), seed: rand.Uint64()}
}

func (x *index) hash(name uint64) uint32 {
	high, low := bits.Mul64(name^x.seed, goldenRatio)
	return uint32((high ^ low) * goldenRatio >> 32)
}

func (x *index) home(hash uint32) int { return int(hash >> (x.shift & 31)) }

func (x *index) after(at int) int { return (at + 1) & (len(x.cells) - 1) }

// find returns the position of name, or of the empty cell where it belongs.
func (x *index) find(name uint64, list []slot) int {
	hash := x.hash(name)
	for at := x.home(hash); ; at = x.after(at) {
		if c := x.cells[at]; c.slot == 0 || c.hash == hash && list[c.slot].name == name {
			return at
		}
	}
}

// set makes a name lead to a slot. Its position is the one that find gave.
func (x *index) set(at int, name uint64, slot int32) {
	if x.cells[at].slot == 0 {
		x.used++
	}
	x.cells[at] = cell{x.hash(name), slot}
	if x.used > len(x.cells)/3*2 {
		x.grow()
	}
}

func (x *index) grow() {
	old := x.cells
	x.cells, x.shift = make([]cell, 2*len(old)), x.shift-1
	for _, c := range old {
		if c.slot != 0 {
			at := x.home(c.hash)
			for x.cells[at].slot != 0 {
				at = x.after(at)
			}
			x.cells[at] = c
		}
	}
}

// remove empties a cell. Later cells move back into the gap, unless that would
// put them before their home.
func (x *index) remove(gap int) {
	mask := len(x.cells) - 1
	for at := x.after(gap); x.cells[at].slot != 0; at = x.after(at) {
		if (at-x.home(x.cells[at].hash))&mask >= (at-gap)&mask {
			x.cells[gap], gap = x.cells[at], at
		}
	}
	x.cells[gap] = cell{}
	x.used--
}
