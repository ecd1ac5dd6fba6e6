package heap

import (
	"cmp"
	"fmt"
	"slices"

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
	MinArena     = system.MinArena
	DefaultArena = system.DefaultArena
	MaxArena     = system.MaxArena
)

// Options choose the allocator and the machine. The zero value is dlmalloc
// 2.8.3 with 32-bit words in a 1 GiB arena.
type Options struct {
	Version Version
	Bits    int  // 32 or 64
	Align   int  // 8, 16, 32 or 64; by default 8, but 16 for 2.8.6 at 64 bits
	Footers bool // put a check value after each live chunk

	// Arena is the size of the machine's memory, rounded down to whole pages.
	// Only the pages that are used take memory, though all take address space,
	// which is scarce on a 32-bit host. In WebAssembly 64 MiB at each end can be used.
	Arena uint64
	// Memory, if not nil, is used as the arena. The heap starts empty whatever
	// it holds, so it need not be zeroed, and cannot bring a saved heap back.
	Memory []byte
	// Discard, if not nil, makes whole pages of Memory read as zero without
	// touching them, so that a large block costs only the pages that are used.
	Discard func(pages []byte) error
	// Limit, if not 0, is the most that the system hands out at a time.
	Limit uint64
	// NoMmap leaves the system with sbrk only, as on a microcontroller.
	NoMmap bool
	// SkipPayloads is for a caller that only asks where blocks go. Realloc then
	// copies nothing and Calloc clears nothing, so a large block costs no time.
	SkipPayloads bool
}

// Resolve returns the options with every default filled in, or an error that
// names the first one that is wrong.
func (o Options) Resolve() (Options, error) {
	o.Version = cmp.Or(o.Version, V283)
	o.Bits = cmp.Or(o.Bits, 32)
	if o.Version == V286 && o.Bits == 64 {
		o.Align = cmp.Or(o.Align, 16)
	}
	o.Align = cmp.Or(o.Align, 8)
	var err error
	o.Arena, err = system.ArenaSize(o.Bits, o.Arena, o.Memory)

	switch {
	case o.Version != V283 && o.Version != V286:
		return o, fmt.Errorf("the dlmalloc version must be %s or %s, not %q", V283, V286, o.Version)
	case !slices.Contains([]int{8, 16, 32, 64}, o.Align):
		return o, fmt.Errorf("the alignment must be 8, 16, 32 or 64, not %d", o.Align)
	}
	return o, err
}
