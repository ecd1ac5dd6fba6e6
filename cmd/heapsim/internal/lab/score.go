package lab

import (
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

// newRow is for an allocator that has served all the calls of the trace.
func (r *Result) newRow(allocator string, heap uint64, spent time.Duration) Row {
	return Row{
		Allocator: allocator, Heap: heap, Utilization: study.Utilization(r.Stats.PeakBytes, heap),
		CallsPerSecond: math.Round(float64(len(r.Trace.Calls)) / max(spent, 1).Seconds()),
	}
}

func (a *Allocator) score(result *Result) *Score {
	s := &Score{Row: result.newRow(a.file, result.run.HeapSize, a.time(result.run))}
	a.tryRestart(result)
	s.HeapUse, s.Needless = surveyOf(result.run).explain()
	for _, name := range peers {
		s.Peers = append(s.Peers, a.peerRow(name, result))
	}
	return s
}

// time returns the processor time that the calls take with no checks, in a
// build that is optimized as a course's is.
func (a *Allocator) time(checked *run) time.Duration {
	if a.timed == "" {
		a.timed = a.path + "-timed"
		if err := a.link(a.program, a.timed, a.file, optimized); err != nil {
			a.timed = a.path
			a.note("it does not build with -O2, so its speed is that of a plain build")
		}
	}
	j := checked.job
	j.Mode, j.program, j.Prefault = modeTime, a.timed, checked.HeapSize
	if r := a.run(j); r.Verdict == finished {
		return time.Duration(r.Nanoseconds)
	} else if a.timed == a.path {
		return math.MaxInt64
	}
	a.timed = a.path
	a.note("built with -O2 it fails, so its speed is that of a plain build; look for a variable with no value or a missing return (cc -Wall)")
	return a.time(checked)
}

// tryRestart starts the allocator a second time in one process. A course's
// driver does so for each trace, and heapsim otherwise never does.
func (a *Allocator) tryRestart(result *Result) {
	const enough = 2000
	if a.failsRestart {
		return
	}
	j := result.run.job
	j.Mode, j.calls, j.CheckEvery, j.Patience = modeTwice, j.calls[:min(len(j.calls), enough)], 0, result.run.patienceAfter(shortPatience)
	r := a.run(j)
	if a.failsRestart = r.Verdict != finished && r.Round > 0; !a.failsRestart {
		return
	}
	advice := "It must set every global variable anew"
	if !a.hasSegment {
		advice += ", and what mem_sbrk returns need not be zero"
	}
	a.note("your course's driver may still fail, as it calls %s again for each run. %s. The second time, %s%s",
		a.name("init"), advice, a.describe(result.Trace.Name, r).Message, a.where(r))
}
