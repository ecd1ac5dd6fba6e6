package tracker

import (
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
	memory, err := t.access(reading, p, size)
	return slices.Clone(memory), err
}

// Write stores data at p. A bad write is a finding, and is still carried out
// so that its damage can be seen, unless the memory is not mapped.
//
//go:noinline
func (t *Tracker) Write(p Ptr, data []byte) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.access(writing, p, uint64(len(data)))
	copy(memory, data)
	return err
}

// Memset is Write for size copies of one byte.
//
//go:noinline
func (t *Tracker) Memset(p Ptr, value byte, size uint64) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.access(writing, p, size)
	fill(memory, value)
	return err
}

// Memcpy is a Read and a Write in one. The two ranges may overlap.
//
//go:noinline
func (t *Tracker) Memcpy(to, from Ptr, size uint64) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	source, readErr := t.access(reading, from, size)
	if source == nil {
		return readErr
	}
	target, err := t.access(writing, to, size)
	copy(target, source)
	if readErr != nil {
		return readErr
	}
	return err
}

// Bytes returns a window onto the size bytes at p, as unchecked as a C
// pointer: damage done through it is found later, by guards and heads. Memory
// that the system has not handed out is a finding, and gives nil.
//
//go:noinline
func (t *Tracker) Bytes(p Ptr, size uint64) ([]byte, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.heap.Bytes(p.addr, size)
	if err != nil && size != 0 {
		return nil, t.unmapped("access", p, size, err)
	}
	return memory, nil
}

type direction string

const (
	reading direction = "read"
	writing direction = "write"
)

// access checks size bytes at p, and returns them if they are mapped.
func (t *Tracker) access(dir direction, p Ptr, size uint64) (memory []byte, err error) {
	if size == 0 {
		return []byte{}, nil
	}
	memory, unmapped := t.heap.Bytes(p.addr, size)
	_, r := t.resolve(p)
	switch {
	case r != nil && unmapped == nil && t.within(r, p.addr, size):
		if dir == writing && r.flags&holdsPointers != 0 {
			offset := uint64(p.addr - r.addr)
			t.stored.forget(r, offset-min(offset, t.layout.Word-1), offset+size)
		}
	case unmapped != nil && t.window(p.addr, 1) == nil:
		err = t.unmapped(string(dir), p, size, unmapped)
	default:
		var finding *Finding
		if r != nil {
			finding = t.outOfBounds(dir, p, size, r, unmapped)
		} else {
			finding = t.notLive(dir, p, size)
		}
		if dir == writing && unmapped == nil {
			t.noteStrayWrite(p, size, r, finding)
		}
		if err = finding.orNil(); err == nil {
			err = unmapped
		}
	}
	if t.options.Logger != nil {
		t.log(string(dir), p, size, err)
	}
	return memory, err
}

func (t *Tracker) within(r *record, addr heap.Addr, size uint64) bool {
	offset, limit := uint64(addr-r.addr), t.usable(r)
	return offset <= limit && size <= limit-offset
}
