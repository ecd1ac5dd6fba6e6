package tracker

// Nearly every call is a routine Malloc or Free: nothing is wrong, and no option
// asks for more than the record and the guard. Such a call runs none of the user's
// code, so it cannot panic, and spares the defer that would add a tenth to its time.
// A routine Free also needs a guard of the default size, or none.
// Any other call goes on to allocate or release, which do all of this and more.

// Malloc allocates size bytes. Where C would return NULL, it returns an error
// that matches [heap.ErrOutOfMemory].
//
//go:noinline
func (t *Tracker) Malloc(size uint64) (Ptr, error) {
	if from := returnAddress(); !t.enterKnown(from) { // enter, without its call
		t.here = t.sites.unwind(from, t.options.StackDepth, 0)
	}
	t.stats.MallocCalls++
	if !t.isRoutine() {
		return t.leaveAfter(func() (Ptr, error) { return t.allocate(Malloc, 0, size) })
	}
	t.attempts++
	addr, err := t.routine.Malloc(t.guarded(size))
	if err != nil {
		return t.leaveAfter(func() (Ptr, error) { return Ptr{}, t.failed(err) })
	}
	p := t.track(Malloc, addr, size)
	t.mu.Unlock()
	return p, nil
}

// Free releases a block. A pointer that is not the start of a live block is a
// finding, and nothing is freed. A damaged guard or head is a finding too, but
// the block counts as freed. Free(NULL) does nothing.
//
//go:noinline
func (t *Tracker) Free(p Ptr) error {
	if from := returnAddress(); !t.enterKnown(from) { // enter, without its call
		t.here = t.sites.unwind(from, t.options.StackDepth, 0)
	}
	r := t.records.live(p)
	if r == nil || r.addr != p.addr || r.typ >= OperatorNew || !t.isRoutine() || !t.untouched(r, p.addr) {
		return errorOf(t.leaveAfter(func() (Ptr, error) { return p, t.release(Malloc, p) }))
	}
	t.stats.FreeCalls++
	t.retire(p.slot, r)
	if err := t.routine.Free(p.addr); err != nil {
		return errorOf(t.leaveAfter(func() (Ptr, error) {
			t.findings.fresh = nil
			t.refused(r, err)
			return Ptr{}, t.findings.fresh.asError()
		}))
	}
	t.mu.Unlock()
	return nil
}

// isRoutine reports whether the options allow a routine call, and the heap is
// neither observed nor closed.
func (t *Tracker) isRoutine() bool { return t.routine != nil && t.mem.PlainBits() != 0 }

// leaveAfter ends a call that is not routine, and unlocks even if that panics.
func (t *Tracker) leaveAfter(rest func() (Ptr, error)) (Ptr, error) {
	defer t.mu.Unlock()
	return rest()
}

func errorOf(_ Ptr, err error) error { return err }
