//go:build !linux && !darwin && !windows

package system

import "github.com/heapsim/heapsim/chunk"

// Elsewhere the arena is a plain slice. WebAssembly pays for every byte of one,
// and a phone has few, so there the slice is only the two ends of the arena.
const eachEnd = 64 << 20

func hostReserve(size int) ([]byte, chunk.Gap, error) {
	if !chunk.Sparse || size <= 2*eachEnd {
		return make([]byte, size), chunk.Gap{}, nil
	}
	return make([]byte, 2*eachEnd), chunk.Gap{Start: eachEnd, End: chunk.Addr(size - eachEnd), Omitted: uint64(size - 2*eachEnd)}, nil
}

func hostCommit([]byte) error { return nil }

func hostRelease([]byte) error { return nil }

func hostDiscard(pages []byte) error {
	clear(pages)
	return nil
}
