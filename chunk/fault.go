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

// Fault reports that field f of c is not what the format describes.
func (m *Memory) Fault(c Chunk, f Field, format string, args ...any) *Fault {
	m.flush() // the call ends here, with no event to carry its last writes
	return &Fault{Chunk: c, Field: f, Found: m.Get(c, f), Expected: fmt.Sprintf(format, args...)}
}
