package system

import (
	"bytes"
	"fmt"
	"math"
	"os"

	"github.com/heapsim/heapsim/chunk"
)

// Arena is the simulated machine's memory.
type Arena struct {
	Bytes       []byte
	reserved    bool   // it came from the host, and is not the caller's slice
	anticipated uint64 // huge pages have been asked for below here
}

// Borrow returns an arena over the caller's slice.
func Borrow(memory []byte) Arena { return Arena{Bytes: memory} }

// Reserve returns an arena that costs only the pages that are touched. A Go
// slice would not do: the runtime clears all of one whose memory it reuses.
func Reserve(size uint64) (Arena, error) {
	if size > math.MaxInt {
		return Arena{}, fmt.Errorf("an arena of %d bytes is too large for this machine", size)
	}
	memory, err := hostReserve(int(size))
	if err != nil {
		return Arena{}, fmt.Errorf("reserving an arena of %d bytes: %w", size, err)
	}
	return Arena{Bytes: memory, reserved: true}, nil
}

// Release gives a reserved arena back to the host.
func (a *Arena) Release() error {
	if !a.reserved {
		return nil
	}
	return hostRelease(a.Bytes)
}

// From these sizes up, Zero and Copy take care not to touch pages needlessly.
const (
	bulkZero = 128 << 10
	bulkCopy = 4 << 20
)

// Zero clears size bytes at start.
func (a *Arena) Zero(start chunk.Addr, size uint64) {
	from, to := uint64(start), uint64(start)+size
	if a.reserved && size >= bulkZero {
		hostPage := uint64(os.Getpagesize())
		first, last := chunk.RoundUp(from, hostPage), to&^(hostPage-1)
		if hostDiscard(a.Bytes[first:last]) == nil {
			clear(a.Bytes[from:first])
			from = last
		}
	}
	clear(a.Bytes[from:to])
}

// Copy copies size bytes. In bulk it skips the pages that are equal already,
// so that moving a huge block that was never written costs no memory.
func (a *Arena) Copy(to, from chunk.Addr, size uint64) {
	target, source := a.Bytes[to:][:size], a.Bytes[from:][:size]
	for size >= bulkCopy && len(source) > PageSize {
		if !bytes.Equal(target[:PageSize], source[:PageSize]) {
			copy(target, source[:PageSize])
		}
		target, source = target[PageSize:], source[PageSize:]
	}
	copy(target, source)
}

// anticipate asks the host for huge pages ahead of a break that has moved to
// brk by step. Only a large heap that grows in small steps gets them: it is
// going to touch every page anyway, and would spend much of its time on faults.
func (a *Arena) anticipate(brk, step uint64) {
	const hugePage, largeHeap, smallStep = 2 << 20, 4 << 20, 4 * PageSize
	start := brk &^ (hugePage - 1)
	if a.reserved && step <= smallStep && brk-step < start && start >= max(largeHeap, a.anticipated) {
		a.anticipated = start + 1
		hostPreferHugePages(a.Bytes[start:min(start+2*hugePage, uint64(len(a.Bytes)))])
	}
}
