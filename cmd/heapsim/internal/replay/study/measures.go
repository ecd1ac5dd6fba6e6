package study

import (
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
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

func (m measures) clone() measures {
	m.timeline = m.timeline.Clone()
	return m
}

// A moment is the state after a number of calls.
type moment struct {
	calls           uint64
	step            uint64 // the player's, which counts more than calls
	line            int
	footprint, live uint64
	halfway         bool // the last call is a realloc, which has not yet freed the old block
	*snapshot            // nil until it is taken
}

// measure runs after each call. The peak is the fullest of the moments at
// which the footprint is at its largest.
func (m *measures) measure(player *replay.Player, c *trace.Call) {
	h, now := player.Machine.Heap, &m.end
	now.calls, now.step, now.line, now.footprint, now.live = now.calls+1, player.Steps(), c.Line, h.Footprint(), player.LiveBytes()
	m.peakBytes = max(m.peakBytes, now.live)
	highest := now.footprint
	if c.Op == trace.Realloc {
		if call, result := player.Last(); call.Op == machine.Realloc && !call.Ptr.IsNull() && call.Ptr.Addr() == result.Ptr.Addr() {
			m.inPlace++
		}
	}
	if largest := h.MaxFootprint(); largest > m.peak.footprint {
		m.peak, highest = *now, largest
		m.peak.footprint, m.peak.halfway = largest, now.footprint < largest && c.Op == trace.Realloc
	} else if now.footprint == largest && (now.live > m.peak.live || m.peak.halfway) {
		m.peak = *now
	}
	m.timeline.Add(now.live, highest)
}

// PeakStep returns how many of the last program's [trace.Call]s lead to the peak,
// and whether that lies inside the last of them, a realloc.
func (s *Study) PeakStep() (steps uint64, halfway bool) {
	return max(s.peak.step, s.start) - s.start, s.peak.halfway
}
