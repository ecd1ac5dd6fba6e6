package chunk

import (
	"errors"
	"fmt"
)

// ErrCorrupt matches every [Fault], through [errors.Is].
var ErrCorrupt = errors.New("heap corruption")

// Fault is a word of the arena that does not hold what it should.
type Fault struct {
	Chunk    Chunk
	Field    Field
	Found    uint64
	Expected string // in plain words
}

func (f *Fault) Error() string {
	return fmt.Sprintf("chunk %v: %v is %#x, expected %s", f.Chunk, f.Field, f.Found, f.Expected)
}

// Unwrap returns [ErrCorrupt].
func (f *Fault) Unwrap() error { return ErrCorrupt }

// BadSize reports a head whose size fails [Memory.Fits].
func (m *Memory) BadSize(c Chunk) *Fault {
	return m.Fault(c, Head, "a size of at least %d that ends inside the arena", m.MinSize)
}

// Fault reports that field f of c is not what the format describes.
func (m *Memory) Fault(c Chunk, f Field, format string, args ...any) *Fault {
	return &Fault{Chunk: c, Field: f, Found: m.Get(c, f), Expected: fmt.Sprintf(format, args...)}
}
