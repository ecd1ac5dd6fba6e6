package replay

import (
	"errors"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/tracker"
)

// Outcome ends a replay, given the error that running it returned, and the crash
// that the trace tells of, if any. Its own error is that same one, unless it was
// a [*machine.Stop], which is a result.
func (p *Player) Outcome(ending error, crash *trace.Crash, options tracker.ReportOptions) (*report.Outcome, error) {
	m := p.Machine
	outcome := &report.Outcome{File: p.file, Raw: m.Settings.Raw}
	options.Unfinished = ending != nil || crash != nil
	if stop, stopped := errors.AsType[*machine.Stop](ending); stopped {
		outcome.Stopped, ending = &report.Failure{Message: stop.Error(), At: m.Tracker.Frames(p.Call.Site)}, nil
	} else if _, abortedOn := errors.AsType[*tracker.Error](p.Result.Err); crash != nil && ending == nil && !abortedOn {
		var site tracker.SiteID
		if crash.Stack != 0 {
			site = p.siteOf(crash.Stack, 0)
		}
		m.Note(site, tracker.Crash, 0, crash.Message)
	}
	outcome.Report = p.Report(options)
	return outcome, ending
}

// Report is the machine's report. It has the mistakes from before an exec, but not
// those of a parent process, and counts the calls that failed in the program.
func (p *Player) Report(options tracker.ReportOptions) *tracker.Report {
	r := p.Machine.Report(options)
	r.Mistakes, r.StillAllocated = slices.Concat(p.earlier, r.Mistakes)[p.parents:], true
	for op := trace.Malloc; op <= trace.Memalign; op++ {
		*CallCount(&r.Stats, op) += *CallCount(&p.Failed, op)
	}
	r.Stats.FailedCalls += p.Failed.FailedCalls
	return r
}
