// Package shared is memory that heapsim shares with another process, and a way
// to wait on a word of it. It works on Linux only.
package shared

import (
	"os"
	"sync/atomic"
	"unsafe"
)

// Memory is a file that lives in memory, and heapsim's mapping of it. It
// starts as zeros, and only the pages that are touched take room.
type Memory struct {
	File  *os.File // for the other process to map
	Bytes []byte
}

// Word returns the four bytes at an offset that is a multiple of four. The
// pointer is safe until Close, since Go neither moves nor frees a mapping.
func (m *Memory) Word(offset int) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&m.Bytes[offset : offset+4][0]))
}
