package heap

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap/internal/system"
)

// Version is a release of dlmalloc.
type Version string

// The releases that the heap matches.
const (
	V283 Version = "2.8.3"
	V286 Version = "2.8.6"
)

// PageSize is the simulated system's unit of memory.
const PageSize = system.PageSize

// The sizes that an arena can have. At 32 bits it must also be below 4 GiB.
const (
	MinArena     uint64 = chunk.Reserved + PageSize
	DefaultArena uint64 = 1 << 30
	MaxArena     uint64 = 1 << 40
)

// Options choose the allocator and the machine. The zero value is dlmalloc
// 2.8.3 with 32-bit words in a 1 GiB arena.
type Options struct {
	Version Version
	Bits    int  // 32 or 64
	Align   int  // 8, 16, 32 or 64; by default 8, but 16 for 2.8.6 at 64 bits
	Footers bool // put a check value after each live chunk
	Fit     Fit  // a textbook policy in place of dlmalloc's

	// Arena is the size of the machine's memory, rounded down to whole pages.
	// On Linux, macOS and Windows only the pages that are touched take memory,
	// though all take address space, which is scarce on a 32-bit host.
	Arena uint64
	// Memory, if not nil, is used as the arena. It need not be zeroed.
	Memory []byte
}

// Resolve returns the options with every default filled in, or an error that
// names the first one that is wrong.
func (o Options) Resolve() (Options, error) {
	o.Version = cmp.Or(o.Version, V283)
	o.Bits = cmp.Or(o.Bits, 32)
	o.Fit = cmp.Or(o.Fit, FitDlmalloc)
	if o.Version == V286 && o.Bits == 64 {
		o.Align = cmp.Or(o.Align, 16)
	}
	o.Align = cmp.Or(o.Align, 8)
	arena := cmp.Or(o.Arena, DefaultArena)
	if o.Memory != nil {
		arena = uint64(len(o.Memory))
	}
	o.Arena = arena &^ (PageSize - 1)

	switch {
	case binary.NativeEndian.Uint16([]byte{1, 0}) != 1:
		return o, errors.New("the heap needs a little-endian machine")
	case o.Version != V283 && o.Version != V286:
		return o, fmt.Errorf("the dlmalloc version must be %s or %s, not %q", V283, V286, o.Version)
	case o.Bits != 32 && o.Bits != 64:
		return o, fmt.Errorf("bits must be 32 or 64, not %d", o.Bits)
	case !slices.Contains([]int{8, 16, 32, 64}, o.Align):
		return o, fmt.Errorf("the alignment must be 8, 16, 32 or 64, not %d", o.Align)
	case !slices.Contains([]Fit{FitDlmalloc, FitFirst, FitNext, FitBest, FitWorst}, o.Fit):
		return o, fmt.Errorf("the fit must be dlmalloc, first, next, best or worst, not %q", o.Fit)
	case o.Arena < MinArena:
		return o, fmt.Errorf("an arena of %d bytes is too small: the least is 68 KiB, since the first 64 KiB are reserved", arena)
	case o.Bits == 32 && o.Arena >= 1<<32:
		return o, fmt.Errorf("an arena of %d bytes needs 64 bits: at 32 it must be below 4 GiB", arena)
	case o.Arena > MaxArena:
		return o, fmt.Errorf("an arena of %d bytes is too large: the limit is 1 TiB", arena)
	}
	return o, nil
}
