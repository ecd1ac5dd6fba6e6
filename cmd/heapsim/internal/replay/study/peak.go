package study

import (
	"runtime"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
)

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
	const largestCopied, bytesPerStep = 8 << 20, 8
	steps, m := r.first.Steps(), r.first.Machine
	r.nextCheckpoint = steps + max(steps/4, firstCheckpoint)
	if r.parent != nil {
		return
	}
	r.adoptCheckpoint()
	closePlayer(&r.checkpoint)
	if r.peak.footprint <= min(largestCopied, steps*bytesPerStep) && replay.HostHolds(playersPerRun*m.Settings.Heap.Arena) {
		r.checkpoint, _ = r.first.Fork(r.cursor.From(steps)) // without one, the way back is only longer
	} else if r.second != nil && !isLight(r.second.Machine.Settings) && isLight(replay.Lighter(r.settings, r.Calls)) {
		closePlayer(&r.second) // a new one needs no tracker, and so much less memory
	}
}
