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

// doRaw makes a call as C would: straight to the allocator or to memory.
func (m *Machine) doRaw(c *Call, r *Result) {
	*r = Result{}
	switch {
	case c.Op.Allocates():
		m.allocateRaw(c, r)
	case c.Op >= Read:
		m.accessRaw(c, r)
	case c.Op == Free:
		m.rawStats.FreeCalls++
		r.Err = m.Heap.Free(c.Ptr.Addr())
	case c.Op == Trim:
		m.trim(c, r)
	case c.Op == Sbrk:
		r.Ptr = tracker.At(m.Heap.Sbrk(c.Size))
	case c.Op == Mallopt:
		r.Number = asNumber(m.Heap.Mallopt(c.Param, c.Value))
	case c.Op == UsableSize:
		r.Number, r.Err = m.Heap.UsableSize(c.Ptr.Addr())
	case c.Op == Check:
		if faults := m.Heap.Check(); len(faults) > 0 {
			r.Number = 1
			m.Tracker.Note(tracker.HeapCorruption, m.damagedWord(faults[0]), faults[0].Error())
		}
	}
	if r.Err != nil {
		m.noteRefusal(c, r.Err)
	}
}

func (m *Machine) trim(c *Call, r *Result) {
	released, err := m.Heap.Trim(c.Size)
	r.Number, r.Err = asNumber(released), err
}

func asNumber(ok bool) uint64 {
	if ok {
		return 1
	}
	return 0
}

func (m *Machine) allocateRaw(c *Call, r *Result) {
	h, stats := m.Heap, &m.rawStats
	var addr heap.Addr
	var addrs []heap.Addr
	switch c.Op {
	case Malloc:
		stats.MallocCalls++
		addr, r.Err = h.Malloc(c.Size)
	case Calloc:
		stats.CallocCalls++
		addr, r.Err = h.Calloc(c.Count, c.Size)
	case Realloc:
		stats.ReallocCalls++
		addr, r.Err = h.Realloc(c.Ptr.Addr(), c.Size)
	case Memalign:
		stats.AlignedCalls++
		addr, r.Err = h.Memalign(c.Align, c.Size)
	case Valloc:
		stats.AlignedCalls++
		addr, r.Err = h.Valloc(c.Size)
	case Pvalloc:
		stats.AlignedCalls++
		addr, r.Err = h.Pvalloc(c.Size)
	case Strdup:
		stats.MallocCalls++
		addr, r.Err = h.Malloc(uint64(len(c.Data)) + 1)
		memory, _ := h.Bytes(addr, uint64(len(c.Data))+1) // nil after a failure
		copy(memory, string(c.Data)+"\x00")
	case IndependentCalloc:
		stats.IndependentCalls++
		addrs, r.Err = h.IndependentCalloc(c.Count, c.Size)
	case IndependentComalloc:
		stats.IndependentCalls++
		addrs, r.Err = h.IndependentComalloc(c.Sizes)
	}
	if r.Err != nil && errors.Is(r.Err, heap.ErrOutOfMemory) {
		stats.FailedCalls++
	}
	r.Ptr = tracker.At(addr)
	for _, addr := range addrs {
		r.Ptrs = append(r.Ptrs, tracker.At(addr))
	}
}

// accessRaw goes through Tracker.Bytes, which objects only to unmapped memory.
func (m *Machine) accessRaw(c *Call, r *Result) {
	source := c.Data
	if c.Op == Memcpy {
		if source, r.Err = m.Tracker.Bytes(c.From, c.Size); r.Err != nil {
			return
		}
	}
	var memory []byte
	memory, r.Err = m.Tracker.Bytes(c.Ptr, c.Size)
	switch c.Op {
	case Read, Peek:
		r.Data = slices.Clone(memory)
	case ReadPtr:
		var word [8]byte
		copy(word[:], memory)
		r.Ptr = tracker.At(heap.Addr(binary.LittleEndian.Uint64(word[:])))
	case WritePtr:
		copy(memory, binary.LittleEndian.AppendUint64(nil, uint64(c.From.Addr())))
	case Memset:
		for i := range memory {
			memory[i] = byte(c.Value)
		}
	default:
		copy(memory, source)
	}
}

// noteRefusal makes a finding of a call at which the real allocator would have
// aborted. With only the tags to go by, it cannot tell a double free from damage.
func (m *Machine) noteRefusal(c *Call, err error) {
	kind, addr := tracker.HeapCorruption, c.Ptr.Addr()
	if fault, ok := errors.AsType[*chunk.Fault](err); ok {
		addr = m.damagedWord(fault)
	} else if errors.Is(err, heap.ErrBadPointer) {
		kind = cmp.Or(map[Op]tracker.Kind{Free: tracker.InvalidFree, Realloc: tracker.InvalidRealloc}[c.Op], tracker.InvalidAccess)
	} else {
		return
	}
	m.Tracker.Note(kind, addr, fmt.Sprintf("dlmalloc would abort in %v(%s); %v", c.Op, c.arguments(), err))
}

func (m *Machine) damagedWord(fault *chunk.Fault) heap.Addr {
	return m.Heap.Layout().FieldAddr(fault.Chunk, fault.Field)
}
