package machine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// raw is the [memory] of a C program with no checker: each call goes straight to
// the allocator or to the bytes. It uses the tracker only to keep findings, and
// to object to unmapped memory.
type raw struct {
	*Machine
	stats    tracker.Stats
	attempts uint64
}

// allocate counts a call, and makes it unless it is the one that is set to fail.
func (r *raw) allocate(counter *uint64, call func() (heap.Addr, error)) (tracker.Ptr, error) {
	*counter++
	addr, err := heap.Addr(0), error(nil)
	if r.attempts++; r.attempts == r.Settings.FailAt {
		err = fmt.Errorf("%w: allocation %d was set to fail", heap.ErrOutOfMemory, r.attempts)
	} else {
		addr, err = call()
	}
	if err != nil && errors.Is(err, heap.ErrOutOfMemory) {
		r.stats.FailedCalls++
	}
	return tracker.At(addr), r.reportAbort(err)
}

func (r *raw) Malloc(size uint64) (tracker.Ptr, error) {
	return r.allocate(&r.stats.MallocCalls, func() (heap.Addr, error) { return r.Heap.Malloc(size) })
}

func (r *raw) New(_ tracker.Type, alignment, size uint64) (tracker.Ptr, error) {
	if alignment == 0 {
		return r.Malloc(size)
	}
	return r.allocate(&r.stats.AlignedCalls, func() (heap.Addr, error) { return r.Heap.Memalign(alignment, size) })
}

func (r *raw) Calloc(count, size uint64) (tracker.Ptr, error) {
	return r.allocate(&r.stats.CallocCalls, func() (heap.Addr, error) { return r.Heap.Calloc(count, size) })
}

func (r *raw) Realloc(p tracker.Ptr, size uint64) (tracker.Ptr, error) {
	return r.allocate(&r.stats.ReallocCalls, func() (heap.Addr, error) {
		if p.IsOutside() {
			return 0, outside(p)
		}
		return r.Heap.Realloc(p.Addr(), size)
	})
}

func (r *raw) Strdup(text string) (tracker.Ptr, error) {
	p, err := r.Malloc(uint64(len(text)) + 1)
	memory, _ := r.Heap.Bytes(p.Addr(), uint64(len(text))+1) // nil after a failure
	copy(memory, text+"\x00")
	return p, err
}

func (r *raw) IndependentCalloc(count, size uint64) ([]tracker.Ptr, error) {
	return r.allocateAll(func() ([]heap.Addr, error) { return r.Dlmalloc.IndependentCalloc(count, size) })
}

func (r *raw) IndependentComalloc(sizes []uint64) ([]tracker.Ptr, error) {
	return r.allocateAll(func() ([]heap.Addr, error) { return r.Dlmalloc.IndependentComalloc(sizes) })
}

func (r *raw) allocateAll(call func() ([]heap.Addr, error)) (pointers []tracker.Ptr, err error) {
	_, err = r.allocate(&r.stats.IndependentCalls, func() (heap.Addr, error) {
		addrs, err := call()
		for _, addr := range addrs {
			pointers = append(pointers, tracker.At(addr))
		}
		return 0, err
	})
	return pointers, err
}

func (r *raw) Delete(_ tracker.Type, p tracker.Ptr) error { return r.Free(p) }

func (r *raw) Free(p tracker.Ptr) error {
	if r.stats.FreeCalls++; p.IsOutside() {
		return r.reportAbort(outside(p))
	}
	return r.reportAbort(r.Heap.Free(p.Addr()))
}

func outside(p tracker.Ptr) error {
	return fmt.Errorf("%w: %v is outside the heap", heap.ErrBadPointer, p)
}

func (r *raw) UsableSize(p tracker.Ptr) (uint64, error) {
	size, err := r.Heap.UsableSize(p.Addr())
	return size, r.reportAbort(err)
}

// reportAbort makes a finding of a call at which a real allocator would have aborted.
// With only the tags to go by, it cannot tell a double free from damage.
func (r *raw) reportAbort(err error) error {
	if err == nil {
		return nil
	}
	c, who := r.call, "the allocator would fail"
	kind, addr := tracker.HeapCorruption, c.Ptr.Addr()
	if fault, ok := errors.AsType[*chunk.Fault](err); ok {
		addr = fault.Addr
	} else if errors.Is(err, heap.ErrBadPointer) {
		kind = cmp.Or(map[Op]tracker.Kind{Free: tracker.InvalidFree, Realloc: tracker.InvalidRealloc}[c.Op], tracker.InvalidAccess)
	} else {
		return err
	}
	if r.Dlmalloc != nil {
		who = "dlmalloc would abort"
	}
	r.Tracker.Note(kind, addr, fmt.Sprintf("%s in %v(%s); %v", who, c.Op, c.arguments(), err))
	return err
}

func (r *raw) Check() []tracker.Finding {
	faults := r.Heap.Check()
	if len(faults) == 0 {
		return nil
	}
	r.Tracker.Note(tracker.HeapCorruption, faults[0].Addr, faults[0].Error())
	return []tracker.Finding{{Kind: tracker.HeapCorruption, Addr: faults[0].Addr, Message: faults[0].Error()}}
}

func (r *raw) Read(p tracker.Ptr, size uint64) ([]byte, error) {
	memory, err := r.Tracker.Bytes(p, size)
	return slices.Clone(memory), err
}

func (r *raw) Write(p tracker.Ptr, data []byte) error {
	memory, err := r.Tracker.Bytes(p, uint64(len(data)))
	copy(memory, data)
	return err
}

func (r *raw) ReadPtr(p tracker.Ptr) (tracker.Ptr, error) {
	word, err := r.Read(p, r.Heap.Memory().Word)
	return tracker.At(heap.Addr(binary.LittleEndian.Uint64(append(word, make([]byte, 8)...)))), err
}

func (r *raw) WritePtr(p, value tracker.Ptr) error {
	return r.Write(p, binary.LittleEndian.AppendUint64(nil, uint64(value.Addr()))[:r.Heap.Memory().Word])
}

func (r *raw) Memset(p tracker.Ptr, value byte, size uint64) error {
	memory, err := r.Tracker.Bytes(p, size)
	for i := range memory {
		memory[i] = value
	}
	return err
}

func (r *raw) Memcpy(to, from tracker.Ptr, size uint64) error {
	source, err := r.Tracker.Bytes(from, size)
	if err != nil {
		return err
	}
	return r.Write(to, source)
}

// Stats has the calls and the footprint only.
func (r *raw) Stats() tracker.Stats {
	stats := r.stats
	stats.Footprint, stats.PeakFootprint = r.Heap.Footprint(), r.Heap.MaxFootprint()
	return stats
}

// Report checks nothing, and knows of no leaks.
func (r *raw) Report(tracker.ReportOptions) *tracker.Report {
	return &tracker.Report{Mistakes: r.Tracker.Findings(), Stats: r.Stats()}
}

func (*raw) Leaks(tracker.ReportOptions) (*tracker.Report, error) {
	return nil, errors.New("a raw heap keeps no record of its blocks")
}

func (*raw) Checks(Op) bool                { return false }
func (*raw) KeptBack(heap.Addr) bool       { return false }
func (*raw) AskedBytes() (uint64, bool)    { return 0, false }
func (r *raw) Label(addr heap.Addr) string { return r.nameOf(tracker.At(addr)) }

// StrayWrites counts every call, since a bad free can do damage too.
func (r *raw) StrayWrites() uint64 { return r.changes }

func (r *raw) LiveBlocks() uint64 {
	allocated := r.stats.MallocCalls + r.stats.CallocCalls + r.stats.AlignedCalls
	return allocated - min(allocated, r.stats.FreeCalls)
}

func (*raw) Survives(p tracker.Ptr, result *Result) bool {
	return result.Ptr == p || result.Ptr.IsNull() && result.Err != nil
}

// stopFor goes on after a realloc that meets damage, which is refused like a bad free.
func (*raw) stopFor(call *Call, err error) error {
	if call.Op == Realloc && errors.Is(err, heap.ErrCorrupt) {
		return nil
	}
	return stopFor(call, err)
}
