package study

import (
	"runtime"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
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

// A snapshot is what a walk of the heap finds.
type snapshot struct {
	*account.Account // nil if the heap is damaged
	holders          []holder
	held             uint64 // by all live blocks, with both of a realloc that is halfway
}

func (r *run) takeSnapshot(player *replay.Player) *snapshot {
	taken, err := account.Take(player)
	if err != nil {
		r.note("%v", err)
	}
	return &snapshot{taken, holdersOf(player), player.LiveBytes()}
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

func (r *run) accountForPeak() error {
	if r.peak.calls == r.end.calls && !r.peak.halfway {
		r.peak.snapshot = r.end.snapshot
		return nil
	}
	const manyCalls = 1 << 20
	if closePlayer(&r.first); r.end.calls > manyCalls && r.parent == nil {
		runtime.GC() // so that the second player takes the first one's memory
	}
	return r.returnToPeak()
}

// returnToPeak takes the snapshot of the peak so far. Peaks only move forwards,
// so one second player serves for all the children that ask.
func (r *run) returnToPeak() (err error) {
	if r.peak.snapshot != nil {
		return nil
	}
	if r.parent != nil && r.peak.step <= r.forkStep {
		err = r.parent.returnToPeak()
		r.peak.snapshot = r.parent.peak.snapshot
		return err
	}
	if err := r.prepareSecond(); err != nil {
		return err
	}
	if r.peak.halfway {
		defer closePlayer(&r.second)
		if err = r.second.RunTo(r.ctx, r.peak.step-1); err == nil {
			err = r.second.StepHalfway()
		}
	} else {
		err = r.second.RunTo(r.ctx, r.peak.step)
	}
	if err == nil {
		r.peak.snapshot = r.takeSnapshot(r.second)
	}
	return err
}

// prepareSecond leaves a second player before the peak, and as near it as any is.
func (r *run) prepareSecond() (err error) {
	r.adoptCheckpoint()
	settings := replay.Lighter(r.settings, r.Calls)
	if r.second != nil && isLight(r.second.Machine.Settings) && !isLight(settings) {
		closePlayer(&r.second) // there have been mistakes since it started
	}
	if r.second == nil {
		r.second, err = r.newPlayer(settings, r.Calls.All())
	}
	return err
}

// isLight reports whether [replay.Lighter] has left anything out.
func isLight(settings machine.Settings) bool { return settings.Heap.SkipPayloads }

// adoptCheckpoint makes the checkpoint the second player, if the peak has passed it.
func (r *run) adoptCheckpoint() {
	if r.checkpoint != nil && r.checkpoint.Steps() < r.peak.step {
		closePlayer(&r.second)
		r.second, r.checkpoint = r.checkpoint, nil
	}
}

// firstCheckpoint is the step before which a return from the start is quick.
const firstCheckpoint = 1 << 16

// takeCheckpoint copies the first player, so that the way back to a later peak is
// short. The copies come ever more seldom, and only of a heap that is small, both
// in itself and beside the calls that have made it.
func (r *run) takeCheckpoint() {
	const smallHeap, bytesPerStep = 8 << 20, 8
	steps, m := r.first.Steps(), r.first.Machine
	r.nextCheckpoint = steps + max(steps/4, firstCheckpoint)
	if r.parent != nil {
		return
	}
	r.adoptCheckpoint()
	closePlayer(&r.checkpoint)
	if r.peak.footprint <= min(smallHeap, steps*bytesPerStep) && replay.HostHolds(playersPerRun*m.Settings.Heap.Arena) {
		r.checkpoint, _ = r.first.Fork(r.cursor.From(steps)) // without one, the way back is only longer
	} else if r.second != nil && !isLight(r.second.Machine.Settings) && isLight(replay.Lighter(r.settings, r.Calls)) {
		closePlayer(&r.second) // a new one needs no tracker, and so much less memory
	}
}
