package system

import (
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/heapsim/heapsim/chunk"
)

// The conversions between addresses and slices here are safe, since Go
// neither moves nor frees memory that came from VirtualAlloc.

// Windows charges for committed pages whether or not they are touched, so the
// arena starts as addresses only.
func hostReserve(size int) ([]byte, chunk.Gap, error) {
	base, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, chunk.Gap{}, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, base)), size), chunk.Gap{End: chunk.Addr(size)}, nil
}

func hostCommit(pages []byte) error {
	_, err := windows.VirtualAlloc(uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func hostRelease(memory []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(&memory[0])), 0, windows.MEM_RELEASE)
}

// hostDiscard puts fresh zero pages in place of whole pages of a reserved arena.
func hostDiscard(pages []byte) error {
	if err := windows.VirtualFree(uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages)), windows.MEM_DECOMMIT); err != nil {
		return err
	}
	return hostCommit(pages)
}
