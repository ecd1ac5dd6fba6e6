package chunk

import "math"

// Layout holds the sizes that follow from the word size, the alignment and
// the use of footers.
type Layout struct {
	Word       uint64 // bytes in a word: 4 or 8
	Align      uint64 // every payload's address is a multiple of this
	Overhead   uint64 // bytes of a live chunk that are not payload
	MinSize    uint64 // the smallest chunk: room for two tags and two links
	MaxWord    uint64 // the largest value of a word, C's SIZE_MAX
	MaxRequest uint64 // requests from here up are refused, so that padding one never wraps
	Footers    bool   // whether live chunks end with a word that is not payload

	PayloadOffset uint64 // from a chunk's start; the head is the word before it
	FlagBits      Tag    // the bits of a head that are not its size
	PrevFlag      Tag    // the one that tells of the chunk before, if any does
}

// NewLayout returns dlmalloc's layout for words of 32 or 64 bits and an alignment
// that is a power of two, 8 or more.
func NewLayout(bits int, align uint64, footers bool) Layout {
	word := uint64(bits / 8)
	overhead := word
	if footers {
		overhead += word
	}
	minSize, maxWord := RoundUp(4*word, align), uint64(math.MaxUint64)>>(64-bits)
	return Layout{
		Word:       word,
		Align:      align,
		Overhead:   overhead,
		MinSize:    minSize,
		MaxWord:    maxWord,
		MaxRequest: maxWord - 4*minSize + 1,
		Footers:    footers,

		PayloadOffset: 2 * word,
		FlagBits:      flagBits,
		PrevFlag:      PINUSE,
	}
}

// RoundUp rounds n up to a multiple of unit, a power of two.
func RoundUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }

// Pad returns n + extra, rounded up to a multiple of unit. It reports false
// if that does not fit in a word.
func (l *Layout) Pad(n, extra, unit uint64) (uint64, bool) {
	largest := l.MaxWord &^ (unit - 1)
	return RoundUp(n+extra, unit), extra <= largest && n <= largest-extra
}

// SizeFor returns the size of the chunk that a request of n bytes needs,
// dlmalloc's nb. The request must be below MaxRequest.
func (l *Layout) SizeFor(n uint64) uint64 {
	return max(l.MinSize, RoundUp(n+l.Overhead, l.Align))
}

// Payload returns the pointer that the user of c gets.
func (l *Layout) Payload(c Chunk) Addr { return Addr(c.Plus(l.PayloadOffset)) }

// ChunkOf returns the chunk whose payload starts at p.
func (l *Layout) ChunkOf(p Addr) Chunk { return Chunk(p) - Chunk(l.PayloadOffset) }

// FirstChunk returns the lowest chunk at or after a whose payload is aligned.
func (l *Layout) FirstChunk(a Addr) Chunk {
	return l.ChunkOf(Addr(RoundUp(uint64(a)+l.PayloadOffset, l.Align)))
}

// FieldAddr returns the address of one of the words of dlmalloc's chunk c.
func (l *Layout) FieldAddr(c Chunk, f Field) Addr { return Addr(c.Plus(uint64(f) * l.Word)) }
