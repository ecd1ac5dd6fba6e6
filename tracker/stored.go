package tracker

import (
	"encoding/binary"
	"slices"

	"github.com/heapsim/heapsim/heap"
)

// WritePtr stores value at p as one word. Unlike a Write of the same bytes,
// it lets [Tracker.ReadPtr] give the pointer back with its identity, so a
// dangling link in a list is caught even after its address is reused.
//
//go:noinline
func (t *Tracker) WritePtr(p, value Ptr) error {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(value.addr))
	_, err := t.access(p, t.mem.Word, writing, func(memory []byte) { copy(memory, word[:]) })
	t.notePointer(p, value)
	return err
}

func (t *Tracker) notePointer(at, value Ptr) {
	if _, r := t.resolve(at); r != nil && value.id != 0 && t.within(r, at.addr, t.mem.Word) {
		t.stored.remember(r, uint64(at.addr-r.addr), value)
	}
}

// pointersIn returns the pointers stored in size bytes at p, with their offsets from p.
func (t *Tracker) pointersIn(p Ptr, size uint64) (found []storedPointer) {
	_, r := t.resolve(p)
	if r == nil || r.flags&holdsPointers == 0 || !t.within(r, p.addr, size) {
		return nil
	}
	start := uint64(p.addr - r.addr)
	for key := (section{r.id, start / sectionSize}); key.number*sectionSize < start+size; key.number++ {
		for _, stored := range t.stored[key] {
			if stored.offset >= start && stored.offset+t.mem.Word <= start+size {
				found = append(found, storedPointer{stored.offset - start, stored.value})
			}
		}
	}
	return found
}

// ReadPtr returns the word at p as a pointer.
//
//go:noinline
func (t *Tracker) ReadPtr(p Ptr) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	memory, err := t.access(p, t.mem.Word, reading, nil)
	if _, r := t.resolve(p); r != nil {
		return t.stored.recall(r, uint64(p.addr-r.addr), wordAt(memory)), err
	}
	return At(wordAt(memory)), err
}

func wordAt(memory []byte) heap.Addr {
	switch len(memory) {
	case 4:
		return heap.Addr(binary.LittleEndian.Uint32(memory))
	case 8:
		return heap.Addr(binary.LittleEndian.Uint64(memory))
	}
	return 0
}

// storedPointers keeps the identities of the pointers that lie in blocks. It
// goes by ID and offset, so realloc need not move anything.
type storedPointers map[section][]storedPointer

// section is a part of a block, small enough to search from end to end.
type section struct{ id, number uint64 }

const sectionSize = 256

type storedPointer struct {
	offset uint64
	value  Ptr
}

func (s *storedPointers) remember(r *record, offset uint64, value Ptr) {
	if *s == nil {
		*s = storedPointers{}
	}
	r.flags |= holdsPointers
	key := section{r.id, offset / sectionSize}
	(*s)[key] = append((*s)[key], storedPointer{offset, value})
}

// recall returns the pointer stored at an offset of r, if it is still addr.
func (s storedPointers) recall(r *record, offset uint64, addr heap.Addr) Ptr {
	if r.flags&holdsPointers != 0 {
		for _, stored := range s[section{r.id, offset / sectionSize}] {
			if stored.offset == offset && stored.value.addr == addr {
				return stored.value
			}
		}
	}
	return At(addr)
}

// forget drops the pointers at the offsets of r from start up to end.
func (s storedPointers) forget(r *record, start, end uint64) {
	for key := (section{r.id, start / sectionSize}); key.number*sectionSize < end; key.number++ {
		kept := slices.DeleteFunc(s[key], func(p storedPointer) bool { return start <= p.offset && p.offset < end })
		if len(kept) == 0 {
			delete(s, key)
		} else {
			s[key] = kept
		}
	}
}
