package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"syscall"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// outcome puts the results of all processes together. The statistics are those
// of the first subject, whose findings also come first.
func (r *run) outcome(result preload.Result) *report.Outcome {
	program := &report.Program{Status: result.Status, Ending: result.Ending, Notes: result.Notes}
	o := &report.Outcome{File: r.Alias, Raw: r.settings.Raw, Report: new(tracker.Report), Program: program}
	if len(r.processes) == 0 {
		return o
	}
	r.noteDeath(result)
	first := max(0, slices.IndexFunc(r.processes, func(p *process) bool { return p.subject }))
	main := r.processes[first]
	o.Report.Stats, program.Base = main.report.Stats, main.Base

	pids := map[int]bool{}
	for _, p := range slices.Concat([]*process{main}, r.processes[:first], r.processes[first+1:]) {
		pids[p.PID] = true
		for _, mistake := range p.report.Mistakes {
			if p != main {
				mistake.Message += "; this was in " + describe(p.Process)
			}
			o.Report.Mistakes = append(o.Report.Mistakes, mistake)
		}
		o.Report.Dropped += p.report.Dropped
		o.Stopped = cmp.Or(o.Stopped, p.stopped)
		if p.leaks != nil {
			addLeaks(o.Report, p.leaks)
			program.LeaksSought = true
		} else if note := p.whyNoLeaks(result); note != "" && !slices.Contains(program.Notes, note) {
			program.Notes = append(program.Notes, note)
		}
	}
	if r.ctx.Err() != nil && o.Stopped == nil && !main.Exited {
		o.Stopped = &report.Failure{Message: context.Cause(r.ctx).Error()}
	}
	if len(r.processes) > 1 {
		program.Notes = append(program.Notes, words.Printable(fmt.Sprintf("%d processes were checked, and the statistics are of `%.60s`", len(pids), main.Command)))
	}
	if !main.subject {
		program.Notes = append(program.Notes, "leaks are looked for in your own programs and in the one that you name, but not in a shell or the tools that it runs")
	}
	return o
}

// noteDeath makes a crash of a signal that the library did not see coming: one
// that cannot be caught, or for which the program had a handler of its own.
func (r *run) noteDeath(result preload.Result) {
	if result.Signal == 0 || result.Signal == syscall.SIGINT || result.Signal == syscall.SIGPIPE || result.Interrupted {
		return
	}
	for _, p := range slices.Backward(r.processes) {
		if p.PID != result.PID || p.machine == nil {
			continue
		}
		if !p.crashed && p.stopped == nil {
			p.crashed = true
			crash, _ := preload.UnseenCrash(result.Signal)
			p.machine.Note(0, tracker.Crash, 0, crash.CrashMessage())
			p.report.Mistakes = p.machine.Tracker.Findings()
		}
		return
	}
}

// whyNoLeaks explains a subject whose leaks are unknown, where nothing else does.
func (p *process) whyNoLeaks(result preload.Result) string {
	cause := "it was killed, or lost its link to heapsim"
	switch {
	case !p.seeksLeaks() || p.crashed || p.stopped != nil || p.Replaced || p.Outlived || p.run.ctx.Err() != nil:
		return ""
	case p.unscanned != nil:
		cause = fmt.Sprintf("its memory cannot be read (%v)", p.unscanned)
	case p.PID == result.PID && result.Signal != 0:
		cause = "it was ended by " + preload.SignalName(result.Signal)
	}
	return words.Printable(fmt.Sprintf("leaks were not looked for in `%.60s`: %s", p.Command, cause))
}

// addLeaks adds a process's leaks to those of others. Children of one parent
// tend to leak at the same lines, so groups are merged.
func addLeaks(sum, more *tracker.Report) {
	sum.Leaks = append(sum.Leaks, more.Leaks...)
	sum.ReachableBlocks += more.ReachableBlocks
	sum.ReachableBytes += more.ReachableBytes
	key := func(g tracker.LeakGroup) string { return fmt.Sprint(g.First.Reach, g.First.AllocatedAt) }
	index := map[string]int{}
	for i, g := range sum.Groups {
		index[key(g)] = i
	}
	for _, g := range more.Groups {
		if i, known := index[key(g)]; known {
			sum.Groups[i].Blocks += g.Blocks
			sum.Groups[i].Bytes += g.Bytes
		} else {
			sum.Groups = append(sum.Groups, g)
		}
	}
	slices.SortStableFunc(sum.Groups, func(a, b tracker.LeakGroup) int { return cmp.Compare(b.Bytes, a.Bytes) })
}
