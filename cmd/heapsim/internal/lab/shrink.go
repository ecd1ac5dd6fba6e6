package lab

import (
	"cmp"
	"slices"
	"time"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

// A symptom is what makes two runs fail in the same way.
type symptom struct {
	verdict   verdict
	op        trace.Op      // of a call that changed a payload or hung
	place     tracker.Frame // of a crash
	refused   bool
	objection bool
}

func (a *Allocator) symptomOf(r *run) symptom {
	s := symptom{verdict: r.Verdict, refused: r.wasRefused(), objection: r.isObjection()}
	switch r.Verdict {
	case changed, hung:
		s.op = r.last().Op
	case signalled, exited, asserted:
		s.place = a.siteOf(r).Top()
	}
	return s
}

const (
	// handful is few enough calls to follow on paper.
	handful = 8
	// stageBudget is the processor time for each of the two slow stages.
	stageBudget = 2500 * time.Millisecond
	// trialPatience is short, since every step towards a hang has to wait it out.
	trialPatience = 8 * time.Millisecond
)

// A shrinker looks for fewer calls with the same symptom.
type shrinker struct {
	*Allocator
	symptom     symptom
	maxNeed     uint64 // or any allocator could be run out of memory
	first, best *run
	budget      time.Duration
}

// shrink returns the shortest run that it finds with the symptom of r. It
// first tries the few blocks most likely to matter, which is cheap however long
// the trace is. Then it leaves out blocks and calls. If many remain, the mistake
// depends on a layout that they happen to make, and made-up calls may make it sooner.
func (a *Allocator) shrink(r *run) *run {
	s := &shrinker{Allocator: a, symptom: a.symptomOf(r), first: r, best: r, budget: stageBudget}
	s.maxNeed = max(ledgerOf(r.calls).need(), r.Limit/headroom)
	if r.ranOut() && len(r.calls) > 100*handful {
		s.budget /= 10 // every call of a slow leak is needed
	}
	s.keepLikely(r)
	s.leaveOut()
	if s.budget = stageBudget; len(s.best.calls) <= 2*handful {
		s.budget /= 3
	}
	s.makeUp()
	if withMalloc := slices.Clone(s.best.calls); slices.ContainsFunc(withMalloc, isCalloc) {
		for i := range withMalloc {
			if isCalloc(withMalloc[i]) {
				withMalloc[i].Op = trace.Malloc // as a course's trace has no calloc
			}
		}
		s.budget = stageBudget
		s.try(withMalloc)
	}

	// The trials were hasty, so the result must also fail when it is given time.
	j := s.jobFor(repair(s.best.calls))
	j.Patience = r.patienceAfter(shortPatience)
	if confirmed := a.narrow(a.run(j)); a.symptomOf(confirmed) == s.symptom {
		return confirmed
	}
	return r
}

func isCalloc(c Call) bool { return c.Op == trace.Calloc }

func (s *shrinker) jobFor(calls []Call) job {
	j := s.newJob(calls)
	switch {
	case s.symptom.objection:
		j = j.withChecker()
	case s.first.ranOut() && s.first.Damage.Block == 0 && ledgerOf(calls).need() > 1<<20:
		j.Mode, j.SweepEvery = modePlace, 0 // filling a whole heap is slow
	}
	if j.Patience = s.first.patienceAfter(shortPatience); s.symptom.verdict == hung {
		j.Patience = s.first.patienceAfter(trialPatience)
	}
	return j
}

func (s *shrinker) isSpent() bool { return s.budget <= 0 || s.err != nil }

// try reports whether calls fail in the same way, and makes them the best if so.
func (s *shrinker) try(calls []Call) bool {
	if calls = repair(calls); s.isSpent() || ledgerOf(calls).need() > s.maxNeed {
		return false
	}
	r := s.narrow(s.run(s.jobFor(calls)))
	if s.budget -= r.cost; s.symptomOf(r) != s.symptom {
		return false
	}
	s.best = r
	return true
}

// keepLikely tries ever more of the blocks that were used last, and of those
// that lay nearest to the mistake.
func (s *shrinker) keepLikely(r *run) {
	var latest []int
	at := map[int]uint64{} // where each block last was
	for i, c := range slices.Backward(r.calls) {
		if _, seen := at[c.Block]; !seen {
			latest = append(latest, c.Block)
		}
		at[c.Block] = cmp.Or(at[c.Block], r.placed[i+1].Addr)
	}
	centre := cmp.Or(at[int(r.Damage.Block)], at[r.last().Block])
	distance := func(block int) uint64 { return max(at[block], centre) - min(at[block], centre) }
	nearest := slices.Clone(latest)
	slices.SortStableFunc(nearest, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })

	for count := 1; count < len(latest)/4; count *= 2 {
		for _, blocks := range [][]int{latest[:count], append(nearest[:count:count], latest[0]), slices.Concat(nearest[:count], latest[:count])} {
			kept := map[int]bool{}
			for _, block := range blocks {
				kept[block] = true
			}
			calls := slices.DeleteFunc(slices.Clone(r.calls), func(c Call) bool { return !kept[c.Block] })
			if s.try(calls) || s.try(slices.Concat(r.filler(), calls)) {
				return
			}
		}
	}
}

// filler is one block in the place of all the others, for a mistake that needs a large heap.
func (r *run) filler() []Call {
	if r.ranOut() || r.HeapSize == 0 {
		return nil
	}
	return []Call{{Op: trace.Malloc, Block: -1, Size: r.HeapSize}}
}

// leaveOut removes runs of blocks, and then of calls, for as long as that helps.
func (s *shrinker) leaveOut() {
	for before := 0; before != len(s.best.calls) && !s.isSpent(); {
		before = len(s.best.calls)
		s.leaveOutRuns(func(_ int, c Call) int { return c.Block })
		s.leaveOutRuns(func(i int, _ Call) int { return i + 1 })
		s.mergeRuns()
	}
}

// leaveOutRuns numbers the calls, and tries without each run of numbers: first
// half of them, and at last one.
func (s *shrinker) leaveOutRuns(number func(int, Call) int) {
	highest := func() (n int) {
		for i, c := range s.best.calls {
			n = max(n, number(i, c))
		}
		return n
	}
	for length := highest(); length > 1; {
		length = (length + 1) / 2
		for end := highest(); end > 0 && !s.isSpent(); end = min(end-length, highest()) {
			var kept []Call
			for i, c := range s.best.calls {
				if n := number(i, c); n <= end-length || n > end {
					kept = append(kept, c)
				}
			}
			s.try(kept)
		}
	}
}

// mergeRuns tries one block in the place of a run of neighbours, which may be
// there only to take up room.
func (s *shrinker) mergeRuns() {
	for length := len(s.best.calls); length > 2; {
		length = (length + 1) / 2
		for first := 0; first+length <= len(s.best.calls) && len(s.best.calls) > handful && !s.isSpent(); {
			if merged := s.best.merged(first, first+length); merged == nil || !s.try(merged) {
				first += max(1, length/4)
			}
		}
	}
}

// merged returns the calls with one malloc for the mallocs from first up to
// end, or nil if those did not place their blocks one after another.
func (r *run) merged(first, end int) []Call {
	gone := map[int]bool{}
	for i := first; i < end; i++ {
		if r.calls[i].Op != trace.Malloc || i > first && r.placed[i+1].Addr <= r.placed[i].Addr {
			return nil
		}
		gone[r.calls[i].Block] = i > first
	}
	calls := slices.Clone(r.calls)
	calls[first].Size = min(r.placed[end].Addr-r.placed[first+1].Addr, MaxLimit) + calls[end-1].Size
	return slices.DeleteFunc(calls, func(c Call) bool { return gone[c.Block] })
}

// makeUp tries random calls with a few of the best run's sizes, and shrinks
// those that fail. To use up a heap in a few calls takes far larger sizes.
func (s *shrinker) makeUp() {
	const trials, longest = 400, 200
	for seed := uint64(0); seed < trials && len(s.best.calls) > handful && !s.isSpent(); seed++ {
		best, g := s.best, newGenerator(seed)
		sizes := []uint64{max(best.last().Size, 1)}
		for range 1 + g.IntN(6) {
			sizes = append(sizes, cmp.Or(best.calls[g.IntN(len(best.calls))].Size, 1+g.Uint64N(64)))
		}
		if best.ranOut() && seed < 2 {
			g.useUp(best.Limit/headroom, seed == 1)
		} else {
			g.random(2*handful+g.IntN(longest), func() uint64 { return sizes[g.IntN(len(sizes))] })
		}
		if s.try(s.adapt(g.calls)) {
			s.leaveOut()
		}
		if seed < 2 && s.best != best && s.best.ranOut() && len(s.best.calls) < len(best.calls) {
			return // five blocks are the fewest that fill a heap
		} else if len(s.best.calls) >= len(best.calls) {
			s.best = best
		}
	}
}

// useUp keeps one block live, a little larger each time, and at most this large.
func (g *generator) useUp(largest uint64, byRealloc bool) {
	const rounds, step = 4 * headroom, 4096
	for size := largest - min(rounds*step, largest); size < largest; size += step {
		if byRealloc && len(g.live) > 0 {
			g.resize(g.live[0], size)
		} else {
			g.freeAll()
			g.allocate(trace.Malloc, size)
		}
	}
}
