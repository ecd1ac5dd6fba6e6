package trace

import (
	"math/bits"
	"math/rand/v2"
)

// Multiplying by goldenRatio, 2^64/φ, spreads a number over the high bits.
const goldenRatio = 0x9e3779b97f4a7c15

// An index maps names to slots. It is a hash table with linear probing, and is
// here because Go's map took half the time of reading a trace.
type index struct {
	cells []cell // a power of two, at most half in use
	used  int
	shift uint8
	seed  uint64 // random, so that no trace can be made to collide
}

type cell struct {
	name uint64
	slot int32 // 0 if the cell is empty
}

func newIndex(size int) index {
	return index{cells: make([]cell, size), shift: uint8(64 - bits.TrailingZeros(uint(size))), seed: rand.Uint64()}
}

func (x *index) home(name uint64) int {
	high, low := bits.Mul64(name^x.seed, goldenRatio)
	return int((high ^ low) * goldenRatio >> (x.shift & 63))
}

// find returns the position of name, or of the empty cell where it belongs.
func (x *index) find(name uint64) int {
	at := x.home(name)
	for x.cells[at].name != name && x.cells[at].slot != 0 {
		at = (at + 1) & (len(x.cells) - 1)
	}
	return at
}

// get returns the slot that has a name, or 0.
func (x *index) get(name uint64) int32 { return x.cells[x.find(name)].slot }

func (x *index) set(name uint64, slot int32) {
	c := &x.cells[x.find(name)]
	if c.slot == 0 {
		x.used++
	}
	*c = cell{name, slot}
	if x.used*2 <= len(x.cells) {
		return
	}
	larger := newIndex(2 * len(x.cells))
	larger.used, larger.seed = x.used, x.seed
	for _, c := range x.cells {
		if c.slot != 0 {
			larger.cells[larger.find(c.name)] = c
		}
	}
	*x = larger
}

// remove takes out a name that is present. Later cells move back into the
// gap, unless that would put them before their home.
func (x *index) remove(name uint64) {
	mask := len(x.cells) - 1
	gap := x.find(name)
	for at := (gap + 1) & mask; x.cells[at].slot != 0; at = (at + 1) & mask {
		if (at-x.home(x.cells[at].name))&mask >= (at-gap)&mask {
			x.cells[gap], gap = x.cells[at], at
		}
	}
	x.cells[gap] = cell{}
	x.used--
}
