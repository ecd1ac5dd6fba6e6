package workload

// Paths returns workloads that each keep to one path through the default heap.
func Paths() []Source {
	path := func(name string, setup []Call, round ...Call) Source {
		return generated(name, func() *Workload { return repeated(setup, round...) })
	}
	return []Source{
		path("exact-bin", walled(32), free(0), malloc(0, 32)),
		// With two holes in turn, each split retires the dv that the last one left.
		path("split", walled(240, 240), free(0), malloc(0, 200), free(1), malloc(1, 200)),
		path("dv", append(walled(4096), free(0), malloc(0, 32)), malloc(2, 32), free(2)),
		generated("tree", tree),
		path("top", nil, malloc(0, 32), free(0)),
		generated("grow-and-trim", growAndTrim),
		path("mapping", nil, malloc(0, 1<<20), free(0)),
		path("realloc-in-place", []Call{malloc(0, 64)}, realloc(0, 1024), realloc(0, 64)),
		path("realloc-move", walled(64), realloc(0, 1024), free(0), malloc(0, 64)),
		path("realloc-remap", []Call{malloc(0, 1<<20)}, realloc(0, 2<<20), realloc(0, 1<<20)),
		path("memalign", nil, Call{Op: Memalign, Shift: 8, Size: 100}, free(0)),
		path("calloc", nil, Call{Op: Calloc, Size: 256}, free(0)),
	}
}

// walled allocates blocks in the first slots, each followed by a small one
// that keeps it from merging with the next.
func walled(sizes ...uint64) (calls []Call) {
	for slot, size := range sizes {
		calls = append(calls, malloc(slot, size), malloc(len(sizes)+slot, 8))
	}
	return calls
}

// tree looks for the best fit among a thousand large holes.
func tree() *Workload {
	random := seeded()
	holes := make([]uint64, 1000)
	for i := range holes {
		holes[i] = 256 + random.Uint64N(16<<10)
	}
	setup := walled(holes...)
	var round []Call
	for slot := range holes {
		setup = append(setup, free(slot))
		round = append(round, malloc(0, 256+random.Uint64N(15<<10)), free(0))
	}
	return repeated(setup, round...)
}

// growAndTrim moves the break with each malloc, until there is enough for the
// last free to pass the trim threshold.
func growAndTrim() *Workload {
	var mallocs, frees []Call
	for slot := range 11 {
		mallocs, frees = append(mallocs, malloc(slot, 200<<10)), append(frees, free(slot))
	}
	return repeated(nil, append(mallocs, frees...)...)
}
