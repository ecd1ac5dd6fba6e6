package lab

import (
	"context"
	"math"
	"time"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
)

// A Score is how well a trace was served, and why not better.
type Score struct {
	Row
	Peers    []Row
	HeapUse  HeapUse
	Needless []Growth // those whose gap had room for them
}

// A Row is the two figures by which a course marks an allocator.
type Row struct {
	Allocator      string  `json:"allocator"`
	Heap           uint64  `json:"peak_footprint"`
	Utilization    float64 `json:"utilization"`
	CallsPerSecond float64 `json:"calls_per_second"`
	Stopped        string  `json:"stopped,omitempty"` // why a peer has no figures
}

func newRow(allocator string, calls []Call, heap uint64, spent time.Duration) Row {
	return Row{
		Allocator: allocator, Heap: heap, Utilization: study.Utilization(ledgerOf(calls).PeakBytes, heap),
		CallsPerSecond: math.Round(float64(len(calls)) / max(spent, 1).Seconds()),
	}
}

func (a *Allocator) score(ctx context.Context, result *Result) (*Score, error) {
	spent, err := a.time(ctx, result)
	if err != nil {
		return nil, err
	}
	if err := a.tryRestart(ctx, result); err != nil {
		return nil, err
	}
	s := &Score{Row: newRow(a.file, result.Trace.Calls, result.run.HeapSize, spent)}
	s.HeapUse, s.Needless = surveyOf(result.run).explain()
	s.Peers, err = peerRows(ctx, result.Trace.Calls, a.align, result.run.Limit)
	return s, err
}

// time returns the processor time that the calls take with no checks, in a
// build that is optimized as a course's is.
func (a *Allocator) time(ctx context.Context, result *Result) (time.Duration, error) {
	if a.timed == "" {
		a.timed = a.path + "-timed"
		if err := a.link(ctx, a.program, a.timed, a.file, optimized); err != nil {
			a.timed = a.path
			a.note("it does not build with -O2, so its speed is that of a plain build")
		}
	}
	j := result.run.job
	j.Mode, j.program, j.Prefault = modeTime, a.timed, result.run.HeapSize
	r, err := a.run(ctx, j)
	if err != nil {
		return 0, err
	}
	if r.Verdict != finished && a.timed != a.path {
		a.timed = a.path
		a.note("built with -O2 it fails, so its speed is that of a plain build; look for a variable with no value or a missing return (cc -Wall)")
		return a.time(ctx, result)
	}
	if r.Verdict != finished {
		return math.MaxInt64, nil
	}
	return time.Duration(r.Nanoseconds), nil
}

// tryRestart starts the allocator a second time in one process. A course's
// driver does so for each trace, and heapsim otherwise never does.
func (a *Allocator) tryRestart(ctx context.Context, result *Result) error {
	const enough = 2000
	if a.failsRestart {
		return nil
	}
	j := result.run.job
	j.Mode, j.calls, j.CheckEvery, j.Patience = modeTwice, j.calls[:min(len(j.calls), enough)], 0, result.run.patienceAfter(shortPatience)
	r, err := a.run(ctx, j)
	if a.failsRestart = err == nil && r.Verdict != finished && r.Round > 0; !a.failsRestart {
		return err
	}
	m := &Mistake{trace: result.Trace.Name, run: r}
	describer{a, m, r}.describe()
	if site := a.siteOf(r); len(site) > 0 {
		m.Message += " (" + site[0].String() + ")"
	}
	advice := "It must set every global variable anew"
	if !a.hasSegment {
		advice += ", and what mem_sbrk returns need not be zero"
	}
	a.note("your course's driver may still fail, as it calls %s again for each run. %s. The second time, %s", a.name("init"), advice, m.Message)
	return nil
}
