package tracker

import (
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/heap"
)

// IndependentCalloc allocates count adjacent, zeroed blocks of one size.
//
//go:noinline
func (t *Tracker) IndependentCalloc(count, size uint64) ([]Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.IndependentCalls++
	if err := t.checkProduct(IndependentCalloc, count, size); err != nil {
		return nil, err
	}
	return t.allocateAll(IndependentCalloc, count, func(int) uint64 { return size }, func() ([]heap.Addr, error) {
		return t.Heap().IndependentCalloc(count, t.guarded(size))
	})
}

// IndependentComalloc allocates adjacent blocks, one for each size.
//
//go:noinline
func (t *Tracker) IndependentComalloc(sizes []uint64) ([]Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.IndependentCalls++
	guarded := make([]uint64, len(sizes))
	for i, size := range sizes {
		guarded[i] = t.guarded(size)
	}
	return t.allocateAll(IndependentComalloc, uint64(len(sizes)), func(i int) uint64 { return sizes[i] }, func() ([]heap.Addr, error) {
		return t.Heap().IndependentComalloc(guarded)
	})
}

func (t *Tracker) allocateAll(typ Type, count uint64, sizeOf func(int) uint64, call func() ([]heap.Addr, error)) ([]Ptr, error) {
	if t.Heap() == nil {
		return nil, fmt.Errorf("%v: %w: only dlmalloc has it", typ, errors.ErrUnsupported)
	}
	var addrs []heap.Addr
	t.attempts++
	err := t.admit(count)
	if err == nil {
		if addrs, err = call(); err != nil && t.emptyQuarantineFor(err) {
			addrs, err = call()
		}
	}
	if err != nil {
		_, err = t.notServed(typ, 0, err)
		return nil, err
	}
	pointers := make([]Ptr, len(addrs))
	for i, addr := range addrs {
		pointers[i] = t.track(typ, addr, sizeOf(i))
		t.log(typ.String(), pointers[i], sizeOf(i), nil)
	}
	return pointers, nil
}
