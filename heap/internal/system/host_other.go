//go:build !linux && !darwin && !windows

package system

// Elsewhere, as in WebAssembly, the arena is a plain slice.

func hostReserve(size int) ([]byte, error) { return make([]byte, size), nil }

func hostRelease([]byte) error { return nil }

func hostDiscard(pages []byte) error {
	clear(pages)
	return nil
}
