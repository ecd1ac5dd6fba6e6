package study

import (
	"runtime"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
)

// A snapshot is what a walk of the heap finds.
type snapshot struct {
	*account.Account // nil if the heap is damaged
	holders          []account.Group
	held             uint64 // by all live blocks, with both of a realloc that is halfway
}

func (r *run) takeSnapshot(player *replay.Player) *snapshot {
	taken, err := account.Take(player)
	if err != nil {
		r.note("%v", err)
	}
	return &snapshot{taken, account.Holders(player), player.LiveBytes}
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
		if err = r.second.RunTo(r.ctx, r.peak.step-1, nil); err == nil {
			err = r.second.StepHalfway()
		}
	} else {
		err = r.second.RunTo(r.ctx, r.peak.step, nil)
	}
	if err == nil {
		r.peak.snapshot = r.takeSnapshot(r.second)
	}
	return err
}

// prepareSecond leaves a second player at rest, somewhere before the peak.
func (r *run) prepareSecond() (err error) {
	r.following.Wait()
	settings := replay.Lighter(r.settings, r.Calls)
	if r.second != nil && r.second.Machine.Settings.Heap.SkipPayloads != settings.Heap.SkipPayloads && r.parent == nil {
		closePlayer(&r.second) // there have been mistakes since it started, so it needs the tracker
	}
	if r.second == nil {
		r.second, err = r.newPlayer(settings, r.Calls.All())
	}
	return err
}

// followEvery is how many steps pass between the second player's starts.
const followEvery = 1 << 15

// followPeak sends the second player towards the peak so far, on another core if
// there is one, so that little of the way is left at the end. A large heap is not
// held twice for that, nor one that may yet end at its peak.
func (r *run) followPeak() {
	const largestFollowed = 24 << 20
	if r.parent != nil || r.secondIsBusy.Load() {
		return
	}
	if r.peak.footprint > largestFollowed || !replay.HostHolds(playersPerRun*r.first.Machine.Settings.Heap.Arena) {
		closePlayer(&r.second)
	} else if r.peak.calls != r.end.calls && r.prepareSecond() == nil { // an error will come again at the end
		second, step := r.second, max(r.peak.step, 1)-1
		r.secondIsBusy.Store(true)
		r.following.Go(func() {
			_ = second.RunTo(r.ctx, step, nil)
			r.secondIsBusy.Store(false)
		})
	}
}
