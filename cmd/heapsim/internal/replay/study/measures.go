package study

import (
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/timeline"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// measures are what is noted call by call. A child goes on from its parent's.
type measures struct {
	start     uint64 // the step of the last exec
	peak, end moment
	peakBytes uint64
	timeline  timeline.Timeline
	inPlace   uint64 // reallocs that kept their address
}

// A moment is the state after a number of calls.
type moment struct {
	calls     uint64
	line      int
	*snapshot // nil until it is taken

	// Only the peak has these.
	step            uint64 // the player's, which counts more than calls
	footprint, live uint64
	halfway         bool // the last call is a realloc, which has not yet freed the old block
}

// afterStep runs after each step of the first player. The peak is the fullest of
// the moments at which the footprint is at its largest.
func (r *run) afterStep(c *trace.Call) {
	if !c.Op.IsCall() || c.Failed {
		r.afterOtherStep(c)
		return
	}
	m, player := &r.measures, r.first
	h, live := player.Machine.Heap, player.LiveBytes
	footprint, largest := h.Footprint(), m.peak.footprint
	if footprint > largest || c.Op != trace.Malloc && c.Op != trace.Free { // the others may grow the heap and trim it again
		largest = h.MaxFootprint()
		if call := &player.Call; call.Op == machine.Realloc && !call.Ptr.IsNull() && call.Ptr.Addr() == player.Result.Ptr.Addr() {
			m.inPlace++
		}
	}
	m.end.calls, m.end.line, m.peakBytes = m.end.calls+1, c.Line, max(m.peakBytes, live)
	if grew := largest > m.peak.footprint; grew || footprint == largest && (live > m.peak.live || m.peak.halfway) {
		peak := &m.peak // set in place, since in a growing heap each call is a peak
		peak.calls, peak.step, peak.line, peak.live, peak.snapshot = m.end.calls, player.Steps, c.Line, live, nil
		peak.halfway = footprint < largest && c.Op == trace.Realloc
		peak.footprint, footprint = largest, largest
	}
	if m.timeline.Add(live, footprint); m.end.calls%followEvery == 0 {
		r.followPeak()
	}
}

// PeakStep returns how many of the last program's [trace.Call]s lead to the peak,
// and whether that lies inside the last of them, a realloc.
func (s *Study) PeakStep() (steps uint64, halfway bool) {
	return max(s.peak.step, s.start) - s.start, s.peak.halfway
}
