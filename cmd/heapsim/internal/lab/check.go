package lab

import (
	"slices"

	"github.com/heapsim/heapsim/tracker"
)

// A Result is how the allocator did on one trace. It has a mistake or a score.
type Result struct {
	Trace   *Trace
	Stats   tracker.Stats // as far as the run got
	Notes   []string
	Mistake *Mistake
	Score   *Score

	run *run
}

// Test runs a trace, and explains what came of it.
func (a *Allocator) Test(t *Trace) (*Result, error) {
	result := &Result{Trace: t, Notes: slices.Clone(t.Notes)}
	r := a.check(result)
	result.run = r
	switch {
	case a.err != nil:
	case r.Verdict == finished:
		result.Stats = statsOf(t.Calls, r.HeapSize)
		result.Score = a.score(result)
	default:
		made := max(0, slices.IndexFunc(t.Calls, func(c Call) bool { return c.Line >= r.last().Line }))
		result.Stats = statsOf(t.Calls[:made], r.HeapSize)
		result.Mistake = a.explain(t, r)
	}
	return result, a.takeError()
}

// checks is how often a job calls the student's checker, if it is quick enough.
const checks = 2000

// check returns a run that ends at the first mistake. What the driver can see
// for itself says more than that a checker objects, so it comes first.
func (a *Allocator) check(result *Result) *run {
	j := a.newJob(a.adapt(result.Trace.Calls))
	if !a.usesChecker {
		return a.narrow(a.run(j))
	}
	checked := a.run(j.withChecker())
	if checked.Verdict == finished {
		return checked
	}
	if checked.Verdict == hung && checked.Stage != inChecker {
		j.Patience = checked.patienceAfter(shortPatience)
	}
	plain := a.narrow(a.run(j))
	if plain.Verdict != finished || a.err != nil {
		return plain
	}
	if !checked.isObjection() {
		result.Notes = append(result.Notes, a.dropChecker(checked, "on this trace, though the allocator passes without it"))
		return plain
	}
	return a.narrow(checked)
}

func (j job) withChecker() job {
	j.CheckEvery = uint64(len(j.calls)/checks + 1)
	return j
}

// isObjection reports whether the student's checker said that the heap is bad.
func (r *run) isObjection() bool {
	return r.Stage == inChecker && (r.Verdict == rejected || r.Verdict == asserted || r.Verdict == exited)
}

// tryChecker sets aside an mm_checkheap that cannot pass a fresh heap. Most
// such are stubs, or left from an earlier design, and no course's driver calls
// it unasked. CS107's always calls validate_heap.
func (a *Allocator) tryChecker() {
	if a.usesChecker = a.entry("checkheap") != ""; !a.usesChecker || a.hasSegment {
		return
	}
	j := a.newJob(nil).withChecker()
	j.Patience = uint64(shortPatience)
	if r := a.run(j); r.Stage == inChecker {
		a.note("%s", a.dropChecker(r, "for a heap that is still empty"))
	}
}

// dropChecker stops using the checker, and returns a note that says why.
func (a *Allocator) dropChecker(r *run, when string) string {
	a.usesChecker = false
	return a.name("checkheap") + " is not used: it fails " + when + a.where(r)
}

// narrow finds the cause of a changed payload or a checker's objection, which
// come to light some calls later. The calls since all was last well are run
// again, and looked at more often, until only one is left.
func (a *Allocator) narrow(r *run) *run {
	for {
		j := r.job
		switch {
		case r.Damage.Block != 0 && r.Swept < r.At:
			const affordable = 1 << 30 // bytes to read
			j.SweepFrom, j.SweepEvery = r.Swept, (r.At-r.Swept)/max(sweeps, affordable/(ledgerOf(r.calls).need()+r.BlockCount*8+1))+1
		case r.isObjection() && r.Checked < r.At:
			j.CheckFrom, j.CheckEvery = r.Checked, (r.At-r.Checked)/checks+1
		default:
			return r
		}
		if r.Verdict == hung {
			j.Patience = min(j.Patience, r.patienceAfter(shortPatience))
		}
		closer := a.run(j)
		closer.cost += r.cost
		if closer.Verdict == finished || closer.At == r.At && closer.Swept <= r.Swept && closer.Checked <= r.Checked {
			return r // the allocator does not do the same each time
		}
		r = closer
	}
}
