//go:build linux || darwin

package system

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/heapsim/heapsim/chunk"
)

const (
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	lazyPages = unix.MAP_ANON | unix.MAP_PRIVATE | unix.MAP_NORESERVE
)

func hostReserve(size int) ([]byte, chunk.Gap, error) {
	access, gap := readWrite, chunk.Gap{}
	if chunk.Sparse { // as on Windows, so that tests crash where it would
		access, gap = unix.PROT_NONE, chunk.Gap{End: chunk.Addr(size)}
	}
	memory, err := unix.Mmap(-1, 0, size, access, lazyPages)
	return memory, gap, err
}

func hostCommit(pages []byte) error { return unix.Mprotect(pages, readWrite) }

func hostRelease(memory []byte) error { return unix.Munmap(memory) }

// hostDiscard puts fresh zero pages in place of whole pages of a reserved
// arena. The pointer is safe to map over, since Go does not manage it.
func hostDiscard(pages []byte) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), readWrite, lazyPages|unix.MAP_FIXED)
	return err
}
