package machine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Blocks is what a machine knows of the program's blocks. A raw one has no record
// of them, and answers as well as it can.
type Blocks interface {
	// Checks reports whether the tracker sees calls of this kind.
	Checks(op Op) bool
	// Label returns what to call the block whose payload starts at addr: its name,
	// else its ID as "#3", else "".
	Label(addr heap.Addr) string
	// KeptBack reports whether the live chunk with this payload holds no live block,
	// because the quarantine or a mistake keeps it from the allocator.
	KeptBack(addr heap.Addr) bool
	// Survives reports whether the block at p is still there after a free or a realloc of it.
	Survives(p tracker.Ptr, result *Result) bool
	// StrayWrites counts the calls so far that may have written outside a live block.
	// While it stands still, no tag or guard gets damaged.
	StrayWrites() uint64
	// LiveBlocks counts the live blocks, or estimates them from the calls.
	LiveBlocks() uint64
	// AskedBytes returns how many bytes were asked for in the live blocks.
	AskedBytes() (bytes uint64, known bool)
	// Stats returns the statistics so far.
	Stats() tracker.Stats
	// Leaks is [tracker.Tracker.Leaks], or an error if there is no record to go by.
	Leaks(options tracker.ReportOptions) (*tracker.Report, error)
	// Report ends a run.
	Report(options tracker.ReportOptions) *tracker.Report
}

// memory is what a program's calls are made on. It is [tracked] or [raw].
type memory interface {
	Blocks

	Malloc(size uint64) (tracker.Ptr, error)
	Free(p tracker.Ptr) error
	New(typ tracker.Type, alignment, size uint64) (tracker.Ptr, error)
	Calloc(count, size uint64) (tracker.Ptr, error)
	Realloc(p tracker.Ptr, size uint64) (tracker.Ptr, error)
	Strdup(text string) (tracker.Ptr, error)
	IndependentCalloc(count, size uint64) ([]tracker.Ptr, error)
	IndependentComalloc(sizes []uint64) ([]tracker.Ptr, error)
	Delete(typ tracker.Type, p tracker.Ptr) error
	UsableSize(p tracker.Ptr) (uint64, error)

	Read(p tracker.Ptr, size uint64) ([]byte, error)
	ReadPtr(p tracker.Ptr) (tracker.Ptr, error)
	Write(p tracker.Ptr, data []byte) error
	WritePtr(p, value tracker.Ptr) error
	Memset(p tracker.Ptr, value byte, size uint64) error
	Memcpy(to, from tracker.Ptr, size uint64) error

	Check() []tracker.Finding

	// stopFor returns why the run cannot go on after a call's error, or nil if it can.
	stopFor(call *Call, err error) error
}

func (m *Machine) dispatch(c *Call, r *Result) {
	*r = Result{}
	switch mem := m.memory; c.Op {
	case Malloc:
		if c.Family == tracker.Malloc { // which the tracker is quickest at
			r.Ptr, r.Err = mem.Malloc(c.Size)
		} else {
			r.Ptr, r.Err = mem.New(c.Family, 0, c.Size)
		}
	case Free:
		if c.Family == tracker.Malloc {
			r.Err = mem.Free(c.Ptr)
		} else {
			r.Err = mem.Delete(c.Family, c.Ptr)
		}
	case Calloc:
		r.Ptr, r.Err = mem.Calloc(c.Count, c.Size)
	case Realloc:
		r.Ptr, r.Err = mem.Realloc(c.Ptr, c.Size)
	case Memalign:
		r.Ptr, r.Err = mem.New(cmp.Or(c.Family, tracker.Memalign), max(c.Align, 1), c.Size)
	case Valloc:
		r.Ptr, r.Err = mem.New(tracker.Valloc, heap.PageSize, c.Size)
	case Pvalloc:
		r.Ptr, r.Err = mem.New(tracker.Pvalloc, heap.PageSize, max(c.Size, chunk.RoundUp(c.Size, heap.PageSize)))
	case Strdup:
		r.Ptr, r.Err = mem.Strdup(string(c.Data))
	case UsableSize:
		r.Number, r.Err = mem.UsableSize(c.Ptr)
	case Check:
		r.Number = uint64(len(mem.Check()))
	case Read:
		r.Data, r.Err = mem.Read(c.Ptr, c.Size)
	case ReadPtr:
		r.Ptr, r.Err = mem.ReadPtr(c.Ptr)
	case Peek:
		r.Data, r.Err = m.raw.Read(c.Ptr, c.Size)
	case Write:
		r.Err = mem.Write(c.Ptr, c.Data)
	case WritePtr:
		r.Err = mem.WritePtr(c.Ptr, c.From)
	case Memset:
		r.Err = mem.Memset(c.Ptr, byte(c.Value), c.Size)
	case Memcpy:
		r.Err = mem.Memcpy(c.Ptr, c.From, c.Size)
	case Poke:
		r.Err = m.raw.Write(c.Ptr, c.Data)
	default:
		m.dispatchDlmalloc(c, r)
	}
}

// ErrOnlyDlmalloc is for a call that another allocator has no answer to.
var ErrOnlyDlmalloc = errors.New("only dlmalloc has this call")

// dispatchDlmalloc makes the calls that only dlmalloc has. Under another allocator
// malloc_trim and mallopt return 0, as they do when they change nothing.
func (m *Machine) dispatchDlmalloc(c *Call, r *Result) {
	var done bool
	switch h := m.Dlmalloc; {
	case h == nil && (c.Op == Trim || c.Op == Mallopt):
	case h == nil:
		r.Err = fmt.Errorf("%w, and the allocator is %s", ErrOnlyDlmalloc, m.Heap.Describe().Name)
	case c.Op == IndependentCalloc:
		r.Ptrs, r.Err = m.memory.IndependentCalloc(c.Count, c.Size)
	case c.Op == IndependentComalloc:
		r.Ptrs, r.Err = m.memory.IndependentComalloc(c.Sizes)
	case c.Op == Sbrk:
		r.Ptr = tracker.At(h.Sbrk(c.Size))
	case c.Op == Mallopt:
		done = h.Mallopt(c.Param, c.Value)
	case c.Op == Trim:
		if done, r.Err = h.Trim(c.Size); r.Err != nil {
			m.memory.Check() // which finds the damage, and who did it
		}
	}
	if done {
		r.Number = 1
	}
}

// StringLength returns how many bytes lie between p and the next NUL, or the
// end of mapped memory. It checks nothing.
func (m *Machine) StringLength(p tracker.Ptr) (length uint64) {
	for step := uint64(256); step > 0; {
		memory, err := m.Heap.Bytes(p.Add(int64(length)).Addr(), step)
		if err != nil {
			step /= 2
		} else if i := bytes.IndexByte(memory, 0); i >= 0 {
			return length + uint64(i)
		} else {
			length += step
		}
	}
	return length
}
