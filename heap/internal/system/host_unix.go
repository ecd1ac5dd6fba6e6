//go:build linux || darwin

package system

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	lazyPages = unix.MAP_ANON | unix.MAP_PRIVATE | unix.MAP_NORESERVE
)

func hostReserve(size int) ([]byte, error) { return unix.Mmap(-1, 0, size, readWrite, lazyPages) }

func hostRelease(memory []byte) error { return unix.Munmap(memory) }

// hostDiscard puts fresh zero pages in place of whole pages of a reserved
// arena. The pointer is safe to map over, since Go does not manage it.
func hostDiscard(pages []byte) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), readWrite, lazyPages|unix.MAP_FIXED)
	return err
}
