package shared

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// New returns size bytes. The name shows in /proc/PID/maps.
func New(name string, size uint64) (*Memory, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("making shared memory: %w", err)
	}
	m := &Memory{File: os.NewFile(uintptr(fd), name)}
	if size > math.MaxInt {
		err = unix.ENOMEM
	} else if err = unix.Ftruncate(fd, int64(size)); err == nil {
		m.Bytes, err = unix.Mmap(fd, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	}
	if err != nil {
		m.File.Close()
		return nil, fmt.Errorf("reserving %s of shared memory: %w", humanize.IBytes(size), err)
	}
	return m, nil
}

// Largest returns a size that leaves room under this process's limits, even
// if the memory is mapped a few times over.
func Largest() uint64 {
	space, file := unix.Rlimit{Cur: math.MaxUint64}, unix.Rlimit{Cur: math.MaxUint64}
	_ = unix.Getrlimit(unix.RLIMIT_AS, &space) // an unknown limit is none
	_ = unix.Getrlimit(unix.RLIMIT_FSIZE, &file)
	return min(min(space.Cur, math.MaxUint)/8, file.Cur)
}

// Close gives up heapsim's hold on the memory. The other process keeps its own.
func (m *Memory) Close() error { return errors.Join(unix.Munmap(m.Bytes), m.File.Close()) }

// CopyTo fills untouched memory of the same size with these bytes. It copies
// only the pages that take room.
func (m *Memory) CopyTo(other *Memory) error {
	for end := int64(0); ; {
		start, err := m.File.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return nil
		} else if err != nil {
			return err
		}
		if end, err = m.File.Seek(start, unix.SEEK_HOLE); err != nil {
			return err
		}
		if _, err := other.File.WriteAt(m.Bytes[start:end], start); err != nil {
			return err
		}
	}
}

// SkipUntouched returns the first offset from this one on whose page takes room,
// or the size if there is none.
func (m *Memory) SkipUntouched(offset uint64) uint64 {
	next, err := m.File.Seek(int64(offset), unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return uint64(len(m.Bytes))
	}
	return max(offset, uint64(next))
}

// Discard makes whole pages read as zeros, without touching those that take no
// room. A few that do are only cleared, as faulting them in again on both sides
// would cost ten times as much.
func Discard(pages []byte) error {
	const few = 16 << 20
	if page := os.Getpagesize(); page <= len(pages) && len(pages) <= few && isResident(&pages[len(pages)/page/2*page]) {
		clear(pages)
		return nil
	}
	return unix.Madvise(pages, unix.MADV_REMOVE)
}

func isResident(page *byte) bool {
	var state byte
	_, _, _ = unix.RawSyscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(page)), 1, uintptr(unsafe.Pointer(&state))) // a failure leaves "no"
	return state&1 != 0
}

// The operations of futex(2).
const futexWait, futexWake = 0, 1

// Wait sleeps until [Wake] is called for the word, unless the word has ceased
// to hold value. It may also return for no reason.
func Wait(word *atomic.Uint32, value uint32) {
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), 0, 0, 0)
}

// Wake ends every wait on a word, in any process.
func Wake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32, 0, 0, 0)
}
