package study

import (
	"io"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/heap/decision"
)

// WriteJSON writes the study as one object, with more keys if given.
func (s *Study) WriteJSON(w io.Writer, more ...report.Member) error {
	var members []report.Member
	add := func(applies bool, key string, value any) {
		if applies {
			members = append(members, report.Member{Key: key, Value: value})
		}
	}
	add(true, "format", s.format)
	add(s.Process.PID != 0, "pid", s.Process.PID)
	add(s.Process.Parent != 0, "parent", s.Process.Parent)
	add(s.Process.Command != "", "command", s.Process.Command)
	add(s.Process.Ending != "", "ending", s.Process.Ending)
	add(len(s.notes) > 0, "notes", s.notes)
	add(true, "utilization", s.utilization())
	add(s.peak.Account != nil, "peak", s.peak.json())
	add(s.end.Account != nil, "end", s.end.json())
	add(true, "served", s.servedJSON())
	add(true, "timeline", s.timeline.columns())
	add(s.MinArena != nil, "min_arena", s.MinArena)
	if r := s.Refusal; r != nil {
		add(true, "error", r.Error())
		add(true, "failed_request", map[string]any{"line": r.Line, "size": r.Size, "call": r.Call})
	}
	return report.WriteJSON(w, &s.Outcome, append(members, more...)...)
}

func (s *Study) servedJSON() map[string]uint64 {
	keys := [decision.SourceCount]string{
		decision.FromExactBin: "exact_bin", decision.FromLargerBin: "split", decision.FromTree: "tree",
		decision.FromDV: "dv", decision.FromTop: "top", decision.FromMapping: "mapping", decision.FromSystem: "system",
	}
	served := map[string]uint64{"in_place": s.inPlace}
	for source, count := range s.served {
		served[keys[source]] = count
	}
	return served
}

type momentJSON struct {
	Calls   uint64 `json:"calls"`
	Line    int    `json:"line"`
	Halfway bool   `json:"inside_realloc,omitempty"`
	*account.Account
	Walls []wallJSON `json:"walls,omitempty"`
}

type wallJSON struct {
	AllocatedAt *report.SiteJSON `json:"allocated_at"`
	Blocks      uint64           `json:"blocks"`
	Bytes       uint64           `json:"bytes"`
	Apart       account.Count    `json:"keeps_apart"`
}

func (m *moment) json() momentJSON {
	out := momentJSON{Calls: m.calls, Line: m.line, Halfway: m.halfway, Account: m.Account}
	if m.Account != nil {
		for _, wall := range m.Walls {
			out.Walls = append(out.Walls, wallJSON{report.JSONOf(wall.Site), wall.Blocks, wall.Bytes, wall.Apart})
		}
	}
	return out
}
