package tracker

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// Calloc allocates count × size zeroed bytes. A product that overflows the
// word is a finding.
//
//go:noinline
func (t *Tracker) Calloc(count, size uint64) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	return t.calloc(count, size)
}

func (t *Tracker) calloc(count, size uint64) (Ptr, error) {
	t.stats.CallocCalls++
	if err := t.checkProduct(Calloc, count, size); err != nil {
		return Ptr{}, err
	}
	return t.allocate(Calloc, 0, count*size)
}

// Memalign allocates size bytes at a multiple of alignment.
//
//go:noinline
func (t *Tracker) Memalign(alignment, size uint64) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.AlignedCalls++
	return t.allocate(Memalign, alignment, size)
}

// New is Malloc for a block of any type, such as C++'s [OperatorNew], or Memalign
// if the alignment is not 0.
//
//go:noinline
func (t *Tracker) New(typ Type, alignment, size uint64) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	if alignment == 0 {
		t.stats.MallocCalls++
	} else {
		t.stats.AlignedCalls++
	}
	return t.allocate(typ, alignment, size)
}

// Valloc allocates size bytes at the start of a page.
//
//go:noinline
func (t *Tracker) Valloc(size uint64) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.AlignedCalls++
	return t.allocate(Valloc, heap.PageSize, size)
}

// Pvalloc is Valloc with the size rounded up to whole pages.
//
//go:noinline
func (t *Tracker) Pvalloc(size uint64) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.AlignedCalls++
	return t.allocate(Pvalloc, heap.PageSize, max(size, chunk.RoundUp(size, heap.PageSize)))
}

// Strdup allocates a copy of text, with a NUL after it. It counts as a malloc.
//
//go:noinline
func (t *Tracker) Strdup(text string) (Ptr, error) {
	t.enter(returnAddress())
	defer t.mu.Unlock()
	t.stats.MallocCalls++
	p, err := t.allocate(Strdup, 0, uint64(len(text))+1)
	if err == nil {
		copy(t.window(p.addr, uint64(len(text))+1), text+"\x00")
	}
	return p, err
}

// guarded adds the guard to a size. If the sum would wrap, the size is one
// that the heap refuses as it is.
func (t *Tracker) guarded(size uint64) uint64 { return max(size, size+t.Guard()) }

func (t *Tracker) allocate(typ Type, alignment, size uint64) (Ptr, error) {
	if t.attempts++; t.intercepts {
		if err := t.admit(1); err != nil {
			return t.notServed(typ, size, err)
		}
	}
	var addr heap.Addr
	var err error
	if typ != Calloc && alignment == 0 {
		addr, err = t.heap.Malloc(t.guarded(size))
	} else {
		addr, err = t.request(typ, alignment, size)
	}
	if err != nil && t.emptyQuarantineFor(err) {
		addr, err = t.request(typ, alignment, size)
	}
	if err != nil {
		return t.notServed(typ, size, err)
	}
	p := t.track(typ, addr, size)
	if t.intercepts {
		t.log(typ.String(), p, size, nil)
	}
	return p, nil
}

func (t *Tracker) notServed(typ Type, size uint64, err error) (Ptr, error) {
	err = t.failed(err)
	t.log(typ.String(), Ptr{}, size, err)
	return Ptr{}, err
}

func (t *Tracker) request(typ Type, alignment, size uint64) (heap.Addr, error) {
	switch {
	case typ == Calloc:
		return t.heap.Calloc(1, t.guarded(size))
	case alignment != 0:
		return t.heap.Memalign(alignment, t.guarded(size))
	}
	return t.heap.Malloc(t.guarded(size))
}

// admit applies FailAt and StopAt to a call that would make newBlocks blocks.
func (t *Tracker) admit(newBlocks uint64) error {
	if t.attempts == t.options.FailAt || t.options.StopAt-t.lastID-1 < newBlocks {
		return t.intervene()
	}
	return nil
}

// intervene is a function of its own to give a debugger somewhere to break.
//
//go:noinline
func (t *Tracker) intervene() error {
	if t.attempts == t.options.FailAt {
		return fmt.Errorf("%w: allocation %d was set to fail", heap.ErrOutOfMemory, t.attempts)
	}
	return fmt.Errorf("%w before block #%d was allocated", ErrStopped, t.options.StopAt)
}

// failed accounts for an allocation that the heap did not serve.
func (t *Tracker) failed(err error) error {
	if fault, ok := errors.AsType[*chunk.Fault](err); ok {
		return t.tooDamaged(fault)
	}
	if errors.Is(err, heap.ErrOutOfMemory) {
		t.stats.FailedCalls++
	}
	return err
}

func (t *Tracker) checkProduct(typ Type, count, size uint64) error {
	width := 8 * t.mem.Word
	if overflow, product := bits.Mul64(count, size); overflow != 0 {
		width = 64 // so that it holds for a traced program with wider words too
	} else if product <= t.mem.MaxWord {
		return nil
	}
	t.attempts++
	t.stats.FailedCalls++
	finding := t.report(SizeOverflow, 0, 0, func(f *Finding) {
		f.Message = fmt.Sprintf("%v(%d, %d) asks for more bytes than %d bits can count", typ, count, size, width)
		f.cause = heap.ErrOverflow
	})
	t.log(typ.String(), Ptr{}, size, heap.ErrOverflow)
	return cmp.Or(finding.asError(), heap.ErrOverflow)
}

// track starts the record of a new block.
func (t *Tracker) track(typ Type, addr heap.Addr, size uint64) Ptr {
	t.lastID++
	t.serial++
	t.stats.ActiveBlocks++
	t.stats.PeakBlocks = max(t.stats.PeakBlocks, t.stats.ActiveBlocks)
	t.countBytes(size)
	s := t.records.take()
	r := t.records.at(s)
	r.id, r.addr, r.size, r.head = t.lastID, addr, size, t.mem.OwnHead(addr)
	r.site, r.resized, r.serial, r.typ, r.flags = t.here, 0, uint32(t.serial), typ, 0
	p := r.ptr(s)
	if t.writeGuard(r); t.index != nil || t.options.FillNew != 0 || t.reported != nil || t.recent != nil {
		t.trackFurther(s, r)
	}
	return p
}

// trackFurther is the part of track that only some options and queries call for.
func (t *Tracker) trackFurther(s slot, r *record) {
	t.noteAddress(s, r)
	if t.recent != nil {
		t.noteRecent(s)
	}
	if t.options.FillNew != 0 && r.typ != Calloc && r.typ != IndependentCalloc {
		t.fill(r.addr, min(r.size, MaxFill), t.options.FillNew)
	}
}

// noteAddress enters a block in the index, and forgets the mistakes that wrote
// where it now lies.
func (t *Tracker) noteAddress(s slot, r *record) {
	if t.index != nil {
		t.index.set(r.addr, entry(s+1))
	}
	if t.reported != nil {
		t.reported.forget(t.extent(r))
	}
}

// countBytes adds to the live bytes. For a block that shrinks, the sum wraps.
func (t *Tracker) countBytes(more uint64) {
	t.stats.ActiveBytes += more
	t.stats.PeakBytes = max(t.stats.PeakBytes, t.stats.ActiveBytes)
}
