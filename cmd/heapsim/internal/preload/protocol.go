package preload

import (
	"sync/atomic"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// Op is a kind of message. This file follows interposer/protocol.h.
type Op uint8

// The messages that a [Handler] gets. Those from FilledFree to Crash come only
// with an arena.
const (
	Malloc     Op = iota + 1 // Size
	Calloc                   // Arg is the count
	Realloc                  // Arg is the pointer
	Memalign                 // Arg is the alignment
	Free                     // Arg is the pointer
	FilledFree               // the same, but Size bytes hold [FreedByte] already
	FromStock                // Arg is the Op that it stands for, and Result the chunk that it took
	Moved                    // a realloc of Arg, which is filled, to the chunk Result; the high half of Size is the old size
	UsableSize               // Arg is the pointer
	Trim                     // Size is the padding
	Mallopt                  // Arg is the parameter, and Size its value
	Crash                    // Arg is the signal, Size the bad address or [NoAddress], and Result the stack pointer
	Exit                     // the process waits, so that [Process.Inspect] can be called

	opFlush
	opObject
	opStack
	opIsOwn
	opFork
	opExec
	opExecFailed
	opSpawned
	opKept
	opCleaned

	// UnfinishedRealloc is one in which the program's own allocator ended the process.
	UnfinishedRealloc
)

// Constants of messages.
const (
	FreedByte = 0xDD
	GuardByte = 0xFD
	NoAddress = 1<<64 - 1
)

// The limits of the calls that do not wait.
const (
	QuickFreeBytes = 16 << 10
	StockBytes     = 2048
	StockStep      = 8 // between the sizes of one shelf and the next
	Shelves        = StockBytes/StockStep + 1
	ShelfDepth     = 255
)

// ShelfFor returns the shelf that serves a size.
func ShelfFor(size uint64) int { return int((size + StockStep - 1) / StockStep) }

type shelf struct {
	left      uint64
	addresses [ShelfDepth]uint64
}

// A Call is one message. Its pointers are as the program sees them.
type Call struct {
	Op        Op
	Family    trace.Family
	tailBytes uint16
	Stack     uint32 // for [Process.Stack]
	Arg, Size uint64
	Result    uint64
}

const (
	callBytes   = 32
	ringBytes   = 1 << 19
	ringStart   = 1<<32 - ringBytes*3/2 // so that any busy program passes the point at which the counts wrap
	maxTail     = 4096
	secretBytes = 26
)

type mailbox struct {
	asked, answered atomic.Uint32
	senderSleeps    atomic.Uint32
	head            uint32
	senderCPU       uint32
	_               [3]uint32
	call            Call
	tail            [maxTail]byte
}

type channel struct {
	number, heapsimPID              uint32
	closed                          atomic.Uint32
	stopped, quickFrees, watched, _ bool
	arenaSize                       uint64
	heapsimSleeps, heapsimCPU       atomic.Uint32
	guard, _                        uint32

	base, sizeTable uint64
	pid, nudges     atomic.Uint32

	tail    atomic.Uint32
	_       [60]byte
	head    atomic.Uint32
	_       [4]byte
	attempt Call
	_       [24]byte

	mailboxes [2]mailbox
	shelves   [Shelves]shelf
	ring      [ringBytes + callBytes + maxTail]byte
}
