package lab

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

const (
	// followable is the longest failing trace that a page shows as it is, and not shrunk.
	followable = 100
	// pageCalls is the most that a page shows of a clean run.
	pageCalls = 50_000
)

// A change is that of driver/record.c.
type change struct{ Call, Offset, Value uint32 }

// Record makes the recording for a page, and says in a phrase what it shows.
func (a *Allocator) Record(result *Result) (*view.Recording, string, error) {
	s := &player{Allocator: a, mistake: result.Mistake, trace: result.Trace.Name, at: map[int]heap.Addr{}}
	j, what := result.run.job, s.trace
	if m := s.mistake; m != nil && m.Calls() > followable && m.Shrunk.Calls() <= pageCalls {
		s.mistake, s.trace, j, what = m.Shrunk, "", m.Shrunk.run.job, s.trace+", shrunk"
	}
	whole := len(j.calls)
	j.calls, j.SweepFrom, j.SweepEvery, j.CheckEvery = j.calls[:min(whole, pageCalls)], 0, 0, 0
	if j.Mode = modeRecord; result.run.Verdict == hung {
		j.Patience = result.run.patienceAfter(shortPatience)
	} else {
		j.Patience = uint64(firstPatience) // recording slows a call down
	}
	s.run = a.run(j)
	s.changes = make([]change, len(s.run.output)/binary.Size(change{}))
	_, err := binary.Decode(s.run.output, binary.LittleEndian, s.changes)
	if err = cmp.Or(a.takeError(), err); err != nil {
		return nil, "", err
	}
	isMistake := s.mistake != nil && len(s.run.calls) == whole && s.run.Verdict != noRoomForChanges
	if s.run.Verdict != finished && !isMistake && s.run.At > 0 { // the last call is not whole
		s.run.calls = s.run.calls[:s.run.At-1]
	}
	if len(s.run.calls) < whole {
		s.mistake, what = nil, "the start of "+what
	}
	recording, err := view.Record(a.ctx, a.file, view.Range{}, s.drive)
	return recording, fmt.Sprintf("%s of %s", words.Count(len(s.run.calls), "call"), what), err
}
