package chunk

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// ErrCorrupt matches every [Fault], through [errors.Is].
var ErrCorrupt = errors.New("heap corruption")

// Fault is a word of the arena that does not hold what it should.
type Fault struct {
	Chunk    Chunk
	Field    Field
	Addr     Addr // of that word
	Other    Addr // the word that it disagrees with, if there is one
	Before   bool // the word ends the block before Chunk, whose start is not known
	Found    uint64
	Expected string // in plain words
}

func (f *Fault) Error() string {
	noun := "chunk"
	if f.Field >= BlockHeader {
		noun = "block"
	}
	if f.Before {
		noun = "the block before"
	}
	return fmt.Sprintf("%s %v: %v is %#x, expected %s", noun, f.Chunk, f.Field, f.Found, f.Expected)
}

// Unwrap returns [ErrCorrupt].
func (f *Fault) Unwrap() error { return ErrCorrupt }

// BadSize reports a head whose size fails [Memory.Fits].
func (m *Memory) BadSize(c Chunk) *Fault {
	return m.Fault(c, Head, "a size of at least %d that ends inside the arena", m.MinSize)
}

// Fault reports that field f of c is not what the format describes.
func (m *Memory) Fault(c Chunk, f Field, format string, args ...any) *Fault {
	return &Fault{Chunk: c, Field: f, Addr: m.FieldAddr(c, f), Found: m.Get(c, f), Expected: fmt.Sprintf(format, args...)}
}

// Against notes the word that f's disagrees with.
func (f *Fault) Against(other Addr) *Fault {
	f.Other = other
	return f
}

// SortFaults puts faults in address order, and keeps the first for each word.
func SortFaults(faults []*Fault) []*Fault {
	slices.SortStableFunc(faults, func(a, b *Fault) int { return cmp.Compare(a.Addr, b.Addr) })
	return slices.CompactFunc(faults, func(a, b *Fault) bool { return a.Addr == b.Addr })
}

// Differences yields the chunks that are in only one of two sorted lists, and
// whether that is the first. A check compares its walk and its bins with it.
func Differences(a, b []Chunk) iter.Seq2[Chunk, bool] {
	return func(yield func(Chunk, bool) bool) {
		for more := true; more && len(a)+len(b) > 0; {
			switch {
			case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
				more, a = yield(a[0], true), a[1:]
			case len(a) == 0 || b[0] < a[0]:
				more, b = yield(b[0], false), b[1:]
			default:
				a, b = a[1:], b[1:]
			}
		}
	}
}
