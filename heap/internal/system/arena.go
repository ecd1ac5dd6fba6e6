package system

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/heapsim/heapsim/chunk"
)

// The sizes that an arena can have.
const (
	MinArena     uint64 = chunk.Reserved + PageSize
	DefaultArena uint64 = 1 << 30
	MaxArena     uint64 = 1 << 40
)

// ArenaSize returns the size of the arena that an allocator's options describe,
// or why there can be none.
func ArenaSize(bits int, asked uint64, memory []byte) (uint64, error) {
	if memory != nil {
		asked = uint64(len(memory))
	} else if asked == 0 {
		asked = DefaultArena
	}
	size := asked &^ (PageSize - 1)
	switch {
	case binary.NativeEndian.Uint16([]byte{1, 0}) != 1:
		return size, errors.New("the heap needs a little-endian machine")
	case bits != 32 && bits != 64:
		return size, fmt.Errorf("bits must be 32 or 64, not %d", bits)
	case size < MinArena:
		return size, fmt.Errorf("an arena of %d bytes is too small: the least is 68 KiB, since the first 64 KiB are reserved", asked)
	case bits == 32 && size >= 1<<32:
		return size, fmt.Errorf("an arena of %d bytes needs 64 bits: at 32 it must be below 4 GiB", asked)
	case size > MaxArena:
		return size, fmt.Errorf("an arena of %d bytes is too large: the limit is 1 TiB", asked)
	}
	return size, nil
}

// Arena is the simulated machine's memory.
type Arena struct {
	Bytes       []byte
	size        uint64
	gap         chunk.Gap
	fromHost    bool                     // and not the caller's slice
	discard     func(pages []byte) error // zeroes pages of the caller's slice; may be nil
	anticipated uint64                   // huge pages have been asked for below here
}

// NewArena returns an arena of size bytes over memory or, if that is nil, one
// that costs only the pages that are used. A Go slice would not do for that:
// the runtime clears all of one whose memory it reuses.
func NewArena(size uint64, memory []byte, discard func([]byte) error) (Arena, error) {
	if memory != nil {
		return Arena{Bytes: memory[:size], size: size, discard: discard}, nil
	}
	if size > math.MaxInt {
		return Arena{}, fmt.Errorf("an arena of %d bytes is too large for this machine", size)
	}
	a := Arena{size: size, fromHost: true}
	var err error
	if a.Bytes, a.gap, err = hostReserve(int(size)); err == nil {
		err = a.commit(chunk.Reserved, size)
	}
	if err != nil {
		return Arena{}, fmt.Errorf("reserving an arena of %d bytes: %w", size, err)
	}
	return a, nil
}

func (a *Arena) release() error {
	if !a.fromHost {
		return nil
	}
	return hostRelease(a.Bytes)
}

// commit has a sparse host put memory behind all that lies below brk and from
// floor up. It goes a page further, since the last chunk's fields may be read.
func (a *Arena) commit(brk, floor uint64) error {
	const step = 1 << 20
	old := a.gap
	if old.Start >= old.End || brk+PageSize <= uint64(old.Start) && floor >= uint64(old.End) {
		return nil
	}
	start := min(max(old.Start, chunk.Addr(chunk.RoundUp(brk+PageSize, step))), old.End)
	end := max(min(old.End, chunk.Addr(floor&^(step-1))), start)
	if old.Omitted != 0 {
		return fmt.Errorf("this host has only %d MiB for each end of the arena", old.Start>>20)
	}
	for _, pages := range [][]byte{a.Bytes[old.Start:start], a.Bytes[end:old.End]} {
		if len(pages) > 0 {
			if err := hostCommit(pages); err != nil {
				return err
			}
		}
	}
	if a.gap = (chunk.Gap{Start: start, End: end}); start == end {
		a.gap = chunk.Gap{}
	}
	return nil
}

// anticipate asks the host for huge pages ahead of a break that has moved to
// brk by step. Only a large heap that grows in small steps gets them: it is
// going to touch every page anyway, and would spend much of its time on faults.
func (a *Arena) anticipate(brk, step uint64) {
	const hugePage, largeHeap, smallStep = 2 << 20, 4 << 20, 4 * PageSize
	start := brk &^ (hugePage - 1)
	if a.fromHost && !chunk.Sparse && step <= smallStep && brk-step < start && start >= max(largeHeap, a.anticipated) {
		a.anticipated = start + 1
		hostPreferHugePages(a.Bytes[start:min(start+2*hugePage, a.size)])
	}
}
