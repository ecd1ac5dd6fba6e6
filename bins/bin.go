package bins

import (
	"math/bits"
	"strconv"

	"github.com/heapsim/heapsim/chunk"
)

// Bin is one of the 64 bins, in order of size: 32 small bins, then 32 tree bins.
type Bin uint8

const (
	perKind = 32

	// FirstTree is tree bin 0.
	FirstTree Bin = perKind
	// Count is the number of bins.
	Count Bin = 2 * perKind
	// MinTreeSize is the smallest size that goes to a tree bin.
	MinTreeSize = 256
)

// For returns the bin for chunks of this size. A small bin holds one size. A
// tree bin holds half of the sizes between two powers of two.
func For(size uint64) Bin {
	if size < MinTreeSize {
		return Bin(size / 8)
	}
	topBit := bits.Len64(size) - 1
	upperHalf := int(size >> (topBit - 1) & 1)
	return FirstTree + Bin(min(2*(topBit-8)+upperHalf, perKind-1))
}

// IsTree reports whether b is a tree bin.
func (b Bin) IsTree() bool { return b >= FirstTree }

// Index returns the number of b among the bins of its kind, 0 to 31.
func (b Bin) Index() int { return int(b % perKind) }

// MinSize returns the smallest size that belongs in b.
func (b Bin) MinSize() uint64 {
	if !b.IsTree() {
		return 8 * uint64(b)
	}
	return uint64(2+b.Index()%2) << (b.Index()/2 + 7)
}

// FirstBit returns the bit of a size that the first step down tree bin b
// tests: the highest one in which the bin's sizes can differ.
func (b Bin) FirstBit(layout *chunk.Layout) int {
	if b == Count-1 {
		return int(8*layout.Word) - 1
	}
	return b.Index()/2 + 6
}

// String returns a name such as "small bin 3" or "tree bin 0".
func (b Bin) String() string {
	if b.IsTree() {
		return "tree bin " + strconv.Itoa(b.Index())
	}
	return "small bin " + strconv.Itoa(b.Index())
}

// The bins' heads stand in the reserved start of the arena.
const (
	firstHead   = 0x1000
	headSpacing = 0x40
)

// Head returns the pretend chunk that anchors b. A small bin's ring runs
// through its fd and bk. A tree bin's root is its child[0], so a root has a
// parent like any other node.
func (b Bin) Head() chunk.Chunk { return firstHead + headSpacing*chunk.Chunk(b) }

// Map has a bit for each bin, set while the bin holds a chunk. Its halves are
// dlmalloc's smallmap and treemap.
type Map uint64

// Has reports whether bin b holds a chunk.
func (m Map) Has(b Bin) bool { return m>>(b%Count)&1 != 0 }

// Next returns the lowest bin, from b up, that holds a chunk.
func (m Map) Next(b Bin) (Bin, bool) {
	above := uint64(m >> b)
	return b + Bin(bits.TrailingZeros64(above)), above != 0
}

// Small returns the bits of the small bins.
func (m Map) Small() uint32 { return uint32(m) }

// Tree returns the bits of the tree bins.
func (m Map) Tree() uint32 { return uint32(m >> perKind) }

func (m *Map) set(b Bin) { *m |= 1 << (b % Count) }

// clearIf compiles without a branch, which no processor could predict.
func (m *Map) clearIf(b Bin, empty bool) {
	var bit Map
	if empty {
		bit = 1
	}
	*m &^= bit << (b % Count)
}
