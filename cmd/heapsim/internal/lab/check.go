package lab

import (
	"context"
	"math"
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
func (a *Allocator) Test(ctx context.Context, t *Trace) (*Result, error) {
	result := &Result{Trace: t, Notes: slices.Clone(t.Notes)}
	r, err := a.check(ctx, result)
	if err != nil {
		return nil, err
	}
	result.run = r
	made := t.Calls
	if r.Verdict == finished {
		result.Score, err = a.score(ctx, result)
	} else {
		made = made[:slices.IndexFunc(append(slices.Clip(made), Call{Line: math.MaxInt}), func(c Call) bool { return c.Line >= r.line() })]
		result.Mistake, err = a.explain(ctx, t, r)
	}
	result.Stats = ledgerOf(made).Stats
	result.Stats.Footprint, result.Stats.PeakFootprint = r.HeapSize, r.HeapSize
	return result, err
}

// TestBuiltIn tests each of the built-in traces.
func (a *Allocator) TestBuiltIn(ctx context.Context) (results []*Result, err error) {
	for _, t := range builtInTraces() {
		result, err := a.Test(ctx, t)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// checks is how often a job calls the student's checker, if it is quick enough.
const checks = 2000

// check returns a run that ends at the first mistake. What the driver can see
// for itself says more than that a checker objects, so it comes first.
func (a *Allocator) check(ctx context.Context, result *Result) (*run, error) {
	j := a.newJob(a.adapt(result.Trace.Calls))
	if !a.usesChecker {
		return a.firstMistake(ctx, j)
	}
	checked, err := a.run(ctx, j.withChecker())
	if err != nil || checked.Verdict == finished {
		return checked, err
	}
	if checked.Verdict == hung && checked.Stage != inChecker {
		j.Patience = checked.patienceAfter(shortPatience)
	}
	plain, err := a.firstMistake(ctx, j)
	if err != nil || plain.Verdict != finished {
		return plain, err
	}
	if !checked.isObjection() {
		a.usesChecker = false
		result.Notes = append(result.Notes, a.checkerNote(checked, "on this trace, though the allocator passes without it"))
		return plain, nil
	}
	return a.narrow(ctx, checked)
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
func (a *Allocator) tryChecker(ctx context.Context) error {
	if a.usesChecker = a.entry("checkheap") != ""; !a.usesChecker || a.hasSegment {
		return nil
	}
	j := a.newJob(nil).withChecker()
	j.Patience = uint64(shortPatience)
	r, err := a.run(ctx, j)
	if err == nil && r.Stage == inChecker {
		a.usesChecker = false
		a.note("%s", a.checkerNote(r, "for a heap that is still empty"))
	}
	return err
}

func (a *Allocator) checkerNote(r *run, when string) string {
	text := a.name("checkheap") + " is not used: it fails " + when
	if site := a.siteOf(r); len(site) > 0 {
		text += " (" + site[0].String() + ")"
	}
	return text
}

// firstMistake runs a job up to the call that first goes wrong.
func (a *Allocator) firstMistake(ctx context.Context, j job) (*run, error) {
	r, err := a.run(ctx, j)
	if err != nil {
		return nil, err
	}
	return a.narrow(ctx, r)
}

// narrow finds the cause of a changed payload or a checker's objection, which
// come to light some calls later. The calls since all was last well are run
// again, and looked at more often, until only one is left.
func (a *Allocator) narrow(ctx context.Context, r *run) (*run, error) {
	for {
		j := r.job
		switch {
		case r.Damage.Block != 0 && r.Swept < r.At:
			const affordable = 1 << 30 // bytes to read
			j.SweepFrom, j.SweepEvery = r.Swept, (r.At-r.Swept)/max(sweeps, affordable/(ledgerOf(r.calls).need()+r.BlockCount*8+1))+1
		case r.isObjection() && r.Checked < r.At:
			j.CheckFrom, j.CheckEvery = r.Checked, (r.At-r.Checked)/checks+1
		default:
			return r, nil
		}
		if r.Verdict == hung {
			j.Patience = min(j.Patience, r.patienceAfter(shortPatience))
		}
		closer, err := a.run(ctx, j)
		if err != nil {
			return nil, err
		}
		closer.cost += r.cost
		if closer.Verdict == finished || closer.At == r.At && closer.Swept <= r.Swept && closer.Checked <= r.Checked {
			return r, nil // the allocator does not do the same each time
		}
		r = closer
	}
}

// line returns the trace's line for the last call, or 0 for the allocator's start.
func (r *run) line() int { return r.last().Line }

func (r *run) last() Call {
	if len(r.calls) == 0 {
		return Call{}
	}
	return r.calls[len(r.calls)-1]
}
