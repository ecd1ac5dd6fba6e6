package tracker

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// Read returns a copy of the size bytes at p. If they are not all inside p's
// block it returns the finding as well. Only memory that the system has not
// handed out cannot be read.
//
//go:noinline
func (t *Tracker) Read(p Ptr, size uint64) ([]byte, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.access(p, size, reading, nil)
	return slices.Clone(memory), err
}

// Write stores data at p. A bad write is a finding, and is still carried out
// so that its damage can be seen, unless the memory is not mapped.
//
//go:noinline
func (t *Tracker) Write(p Ptr, data []byte) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	_, err := t.access(p, uint64(len(data)), writing, func(memory []byte) { copy(memory, data) })
	return err
}

// Memset is Write for size copies of one byte.
//
//go:noinline
func (t *Tracker) Memset(p Ptr, value byte, size uint64) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	_, err := t.access(p, size, writing, func(memory []byte) { fill(memory, value) })
	return err
}

// Memcpy is a Read and a Write in one. The two ranges may overlap, and stored
// pointers keep their identity.
//
//go:noinline
func (t *Tracker) Memcpy(to, from Ptr, size uint64) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	source, readErr := t.access(from, size, reading, nil)
	if source == nil {
		return readErr
	}
	pointers := t.pointersIn(from, size)
	_, err := t.access(to, size, writing, func(memory []byte) { copy(memory, source) })
	for _, stored := range pointers {
		t.notePointer(to.Add(int64(stored.offset)), stored.value)
	}
	return cmp.Or(readErr, err)
}

// Window returns the size bytes at p in place, to read or write as a slice. If they
// are not all inside p's live block, it returns nil and the finding. The slice is
// good until that block is freed or resized; a write after that is caught only by
// [Options.Quarantine].
//
//go:noinline
func (t *Tracker) Window(p Ptr, size uint64) ([]byte, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.access(p, size, opening, nil)
	if err != nil {
		return nil, err
	}
	return memory, nil
}

// Bytes is [Tracker.Window] with no regard for blocks, as unchecked as a C
// pointer: damage done through it is found later, by guards and heads. Memory
// that the system has not handed out is a finding, and gives nil. The window
// must not be used after [Tracker.Close].
//
//go:noinline
func (t *Tracker) Bytes(p Ptr, size uint64) ([]byte, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.mapped(p, size)
	if err != nil && size != 0 {
		return nil, t.unmapped(opening, p, size, err)
	}
	return memory, nil
}

func (t *Tracker) mapped(p Ptr, size uint64) ([]byte, error) {
	if p.IsOutside() {
		return nil, heap.ErrUnmapped
	}
	return t.heap.Bytes(p.addr, size)
}

// What a finding calls each sort of access.
const reading, writing, opening = "read", "write", "access"

// access checks size bytes at p, and returns them if they are mapped. For a
// write, store then changes them.
func (t *Tracker) access(p Ptr, size uint64, verb string, store func(memory []byte)) ([]byte, error) {
	if size == 0 {
		return []byte{}, nil
	}
	memory, err := t.mapped(p, size)
	_, r := t.resolve(p)
	var finding *Finding
	good := r != nil && err == nil && t.within(r, p.addr, size)
	// A write may cover the traces of an earlier, unchecked one, so those come first.
	if store != nil && memory != nil && !good {
		t.inspectBeforeWrite(p.addr, p.addr+heap.Addr(size), r)
	} else if store != nil && good && t.headOf(r) != r.head && !bytes.Equal(t.guardOf(r), t.guard) {
		t.inspect(r)
	}
	switch {
	case good:
	case err != nil && (p.IsOutside() || t.window(p.addr, 1) == nil):
		err = t.unmapped(verb, p, size, err)
	case r != nil:
		finding = t.outOfBounds(verb, p, size, r, err)
	default:
		finding = t.notLive(verb, p, size)
	}
	if store != nil && memory != nil {
		store(memory)
		if !good {
			t.rememberWrite(p.addr, p.addr+heap.Addr(size), r, finding)
		} else if r.flags&holdsPointers != 0 {
			offset := uint64(p.addr - r.addr)
			t.stored.forget(r, offset-min(offset, t.mem.Word-1), offset+size)
		}
	}
	if finding != nil {
		err = finding.asError()
	}
	if t.options.Logger != nil {
		t.log(verb, p, size, err)
	}
	return memory, err
}

func (t *Tracker) within(r *record, addr heap.Addr, size uint64) bool {
	offset, limit := uint64(addr-r.addr), t.usable(r)
	return offset <= limit && size <= limit-offset
}
