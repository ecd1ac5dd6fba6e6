package study

import (
	"io"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
)

// WriteJSON writes the study as one object, with more keys if given.
func (s *Study) WriteJSON(w io.Writer, more ...report.Member) error {
	var members []report.Member
	add := func(applies bool, key string, value any) {
		if applies {
			members = append(members, report.Member{Key: key, Value: value})
		}
	}
	add(true, "format", s.Calls.Reader.Format)
	add(s.Process.PID != 0, "pid", s.Process.PID)
	add(s.Process.Parent != 0, "parent", s.Process.Parent)
	add(s.Process.Command != "", "command", s.Process.Command)
	add(s.Process.Ending != "", "ending", s.Process.Ending)
	add(len(s.notes) > 0, "notes", s.notes)
	add(true, "utilization", s.utilization())
	add(s.peak.Account != nil, "peak", s.peak.json())
	add(s.end.Account != nil, "end", s.end.json())
	if s.served != nil {
		served := map[string]uint64{"in_place": s.inPlace}
		for source, count := range s.served {
			served[sources[source].key] = count
		}
		add(true, "served", served)
	}
	add(true, "timeline", s.columns)
	add(s.MinArena != nil, "min_arena", s.MinArena)
	if r := s.Refusal; r != nil {
		add(true, "error", r.Error())
		add(true, "failed_request", map[string]any{"line": r.Line, "size": r.Size, "call": r.Call})
	}
	return report.WriteJSON(w, &s.Outcome, append(members, more...)...)
}

func (m *moment) json() any {
	return struct {
		Calls   uint64 `json:"calls"`
		Line    int    `json:"line"`
		Halfway bool   `json:"inside_realloc,omitempty"`
		*account.Account
		Holders []account.Group `json:"holders,omitempty"`
	}{m.calls, m.line, m.halfway, m.Account, m.holders}
}
