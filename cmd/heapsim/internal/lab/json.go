package lab

import (
	"io"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/study"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/tracker"
)

// growthsListed bounds a list that may have an entry for each call.
const growthsListed = 10

// WriteJSON writes a result as one object on one line.
func (a *Allocator) WriteJSON(w io.Writer, r *Result) error {
	o := outcomeOf(r.Trace.Name, r.Mistake, r.Stats)
	members := []report.Member{
		{Key: "allocator", Value: a.file}, {Key: "bits", Value: a.bits}, {Key: "align", Value: a.align},
		{Key: "utilization", Value: study.Utilization(r.Stats.PeakBytes, r.Stats.PeakFootprint)},
	}
	add := func(key string, value any) { members = append(members, report.Member{Key: key, Value: value}) }
	if notes := slices.Concat(a.Notes, r.Notes); len(notes) > 0 {
		add("notes", notes)
	}
	if s := r.Score; s != nil {
		add("calls_per_second", s.CallsPerSecond)
		add("peers", s.Peers)
		add("peak", s.HeapUse)
		add("needless_growths", len(s.Needless))
		add("first_needless_growths", append([]Growth{}, s.Needless[:min(len(s.Needless), growthsListed)]...))
	}
	if m := r.Mistake; m != nil {
		o.FindingMembers = []report.Member{{Key: "trace_line", Value: m.TraceLine}}
		if m.Other.Addr != 0 {
			o.FindingMembers = append(o.FindingMembers, report.Member{Key: "other_block", Value: blockJSON(m.Other)})
		}
		add("shrunk", callLines(m.Shrunk.run.calls))
		if len(m.Shrunk.Printed) > 0 {
			add("output", strings.Join(m.Shrunk.Printed, "\n")+"\n")
		}
	}
	return report.WriteJSON(w, o, members...)
}

func outcomeOf(file string, m *Mistake, stats tracker.Stats) *report.Outcome {
	o := &report.Outcome{File: file, Report: &tracker.Report{Stats: stats}}
	if m != nil {
		o.Report.Mistakes = []tracker.Finding{m.Finding}
	}
	return o
}

func blockJSON(b tracker.Block) map[string]any {
	return map[string]any{"id": b.ID, "address": b.Addr.String(), "size": b.Size, "allocated_at": report.JSONOf(b.AllocatedAt)}
}
