package chunk

import "github.com/heapsim/heapsim/chunk/inline"

// Tag is the value of a head word: a size, with flags in its low three bits.
type Tag uint64

// The flags of a head.
const (
	PINUSE Tag = 1 // the previous chunk is in use
	CINUSE Tag = 2 // this chunk is in use

	flagBits Tag = 7
)

// IsMapped is the bit of prev_foot with which dlmalloc 2.8.3 marks a chunk
// that has a mapping to itself.
const IsMapped = 1

// Footer is the check value in the foot of a live chunk, when footers are on.
const Footer = 0xF007F008

// Size returns the head without its flags.
func (t Tag) Size() uint64 { return uint64(t &^ flagBits) }

// InUse reports whether CINUSE is set.
func (t Tag) InUse() bool { return t&CINUSE != 0 }

// PrevInUse reports whether PINUSE is set.
func (t Tag) PrevInUse() bool { return t&PINUSE != 0 }

// FreeTag returns the head of a free chunk. It always has PINUSE, since no
// two free chunks touch.
func FreeTag(size uint64) Tag { return Tag(size) | PINUSE }

// Fencepost returns the head that ends a closed segment or a direct mapping.
// It looks like a live chunk, so nothing merges past it.
func (l *Layout) Fencepost() Tag { return Tag(l.Word) | PINUSE | CINUSE }

// Head is [Words.Head].
func (m *Memory) Head(c Chunk) Tag { return Tag(m.Get(c, Head)) }

// MarkLive writes the tags of a live chunk, with the given flags.
func (m *Memory) MarkLive(s Span, flags Tag) {
	m.Set(s.Chunk, Head, s.Size|uint64(flags))
	if m.Footers {
		m.Set(s.Next(), PrevFoot, Footer)
	}
}

// MarkFree writes the foot of a free chunk, and its head, which is a [FreeTag].
func (w Words) MarkFree(s Span) {
	inline.Do(func() {
		w.Set(s.Chunk, Head, s.Size|uint64(PINUSE))
		w.Set(s.Next(), PrevFoot, s.Size)
	})
}

// SizeIn is [Tag.Size] for any allocator's head.
func (l *Layout) SizeIn(head Tag) uint64 { return uint64(head &^ l.FlagBits) }

// OwnHead returns the head of the live chunk whose payload starts at p, with the
// flag that its neighbour changes always set. So in any allocator it stays the
// same until that chunk is freed or resized, unless it is overwritten.
func (m *Memory) OwnHead(p Addr) Tag { return Tag(m.Get(Chunk(p)-Chunk(m.Word), 0)) | m.PrevFlag }
