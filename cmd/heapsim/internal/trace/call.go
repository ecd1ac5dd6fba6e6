// Package trace reads allocation traces: the course formats, glibc's mtrace
// logs, valgrind's --trace-malloc logs and heapsim's own recordings. A [Reader]
// tells them apart by their content and yields the same [Call] for all.
//
// # Slots
//
// A trace names blocks by ids or addresses, which mean nothing to a simulated
// heap. The reader renames them to slots: small numbers, reused as blocks die,
// so that a consumer keeps its pointers in a plain slice.
//
//	pointers[call.Result] = realloc(pointers[call.Block], call.Size)
//
// Slot 0 is NULL and must stay so. New slots appear in order, each one above
// the highest so far. A consumer leaves a freed pointer in its slot: if the
// program frees that address again, or frees the address that realloc moved a
// block from, the call names the old slot and is marked [Stale].
//
// # Processes
//
// A reader follows one process, by default the first, and lists the others. A
// child's story is its parent's calls up to the fork, then [Fork], then its
// own calls; so it inherits the live blocks with no work from the consumer.
// [Exec] means that the process has become another program: the consumer
// drops its heap, leaks and all, and starts on a fresh one.
//
// Under [Options.AllProcesses] the other processes are kept as [Calls]. A
// parent's calls then have a [Spawn] where a child needs a copy of its heap.
//
// # The path of one line
//
// The format's parser picks the line apart and queues a Call that still has the
// trace's own names. The block table of its process then resolves those into
// slots, a batch at a time. Nothing on this path allocates, except to grow a
// table. Under [Reader.Keep] it runs ahead of the consumer, on another core if
// there is one.
package trace

// An Op is a kind of call.
type Op uint8

// The kinds of call. C++'s operators and the other aligned calls appear as
// the nearest of these. The order of the first five is that of their codes in a recording.
const (
	Malloc   Op = iota + 1 // Result = malloc(Size)
	Calloc                 // Result = calloc(Count, Size)
	Realloc                // Result = realloc(Block, Size); a Size of 0 frees a block
	Memalign               // Result = memalign(Align, Size)
	Free                   // free(Block)
	Write                  // Size bytes are written to Block, which is live
	Fork                   // the calls from here on are a child's
	Exec                   // every block is gone, and every slot void
	Spawn                  // a child starts here, and the parent's calls go on
)

// IsCall reports whether the program made such a call to the allocator, or such a write.
func (op Op) IsCall() bool { return op < Fork }

func (op Op) String() string {
	return [...]string{"", "malloc", "calloc", "realloc", "memalign", "free", "write", "fork", "exec", "spawn"}[op]
}

// A Pointer says what the program passed to free or realloc.
type Pointer uint8

// The kinds of pointer. The last three are mistakes.
const (
	Null     Pointer = iota // NULL; Block is 0
	Live                    // the start of Block
	Untraced                // a block that the trace does not cover; Block is 0, so it replays as NULL
	Stale                   // Block, which has been freed or moved
	Interior                // Offset bytes into the live Block
	Wild                    // Address, which was never allocated; Block is 0
)

// Bad reports whether passing such a pointer is a mistake.
func (p Pointer) Bad() bool { return p >= Stale }

// A Family says which of C++'s partners a call belongs to.
type Family uint8

// The families. Zero is that of malloc and free.
const (
	New      Family = iota + 1 // and delete
	NewArray                   // and delete[]
)

// A StackID names a call stack for [Reader.Stack]. IDs are dense, and 0 means
// that the trace has no stack for the call.
type StackID int32

// A Call is one step of the recorded program.
type Call struct {
	Op      Op
	Pointer Pointer
	Family  Family

	// Failed is set if the recorded program did not get the memory that it
	// asked for. Such a call changed nothing, and is not to be replayed.
	Failed bool
	// Unfinished is set if the program ended inside the call. Unless that was a
	// mistake, Failed is set too.
	Unfinished bool

	Stack  StackID
	Block  int // the slot of the argument
	Result int // the slot for the returned pointer; 0 if there is none to keep

	Size    uint64 // for Calloc, of one element
	Count   uint64 // Calloc only
	Align   uint64 // Memalign only, as the program gave it
	Address uint64 // Wild only; until the call is resolved, any argument as recorded
	Offset  uint64 // Interior only

	Line int // in the trace, from 1

	// These are gone once the call is resolved.
	returned uint64 // the result as recorded
	process  int    // an index in Reader.processes
}

// Child returns which of [Reader.Processes] a Spawn starts.
func (c *Call) Child() int { return int(c.Size) }

// Overflows reports whether the call is a calloc whose size does not fit 64 bits.
func (c *Call) Overflows() bool { return c.Op == Calloc && overflows(c.Count, c.Size) }

// Bytes returns the size of the whole request. It means nothing for a calloc
// that failed, which may have overflowed.
func (c *Call) Bytes() uint64 {
	if c.Op == Calloc {
		return c.Count * c.Size
	}
	return c.Size
}

// A Process is one of the processes in a trace.
type Process struct {
	PID     int
	Parent  int    // the PID whose blocks it inherits, or 0
	Command string // the last program that it ran, if the trace says
	Ending  string // such as "exit status 0", if the trace says
	Calls   int    // its own, without those that it inherits
	Crash   *Crash // if it died of one, and the trace says
}

// A Crash is the fault that ended a process.
type Crash struct {
	Message string
	Stack   StackID
}
