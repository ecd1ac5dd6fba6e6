package system

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// The conversions between addresses and slices here are safe, since Go
// neither moves nor frees memory that came from VirtualAlloc.

func hostReserve(size int) ([]byte, error) {
	base, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, base)), size), nil
}

func hostRelease(memory []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(&memory[0])), 0, windows.MEM_RELEASE)
}

// hostDiscard puts fresh zero pages in place of whole pages of a reserved arena.
func hostDiscard(pages []byte) error {
	base, size := uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages))
	if err := windows.VirtualFree(base, size, windows.MEM_DECOMMIT); err != nil {
		return err
	}
	_, err := windows.VirtualAlloc(base, size, windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}
