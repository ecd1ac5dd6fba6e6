package draw

import "github.com/heapsim/heapsim/heap"

// A heap of more than a screen is drawn as a few chunks that matter, with
// runs of the others summed up between them.

const (
	fullDump     = 64 // extents that are all shown
	endsShown    = 3  // at the start, and again at the end
	changesShown = 10
	stretches    = 12 // into which the rest is divided, to show where the free memory is
)

// run is the extents from one index up to another: one row of a dump.
type run struct{ from, to int }

func (d *dump) rows() (rows []run) {
	stretch := len(d.extents)/stretches + 1
	shown := d.notable()
	for from := 0; from < len(d.extents); {
		to := from + 1
		for !shown[from] && to < len(d.extents) && !shown[to] && to%stretch != 0 {
			to++
		}
		rows, from = append(rows, run{from, to}), to
	}
	return rows
}

// notable reports for each extent whether it gets a row of its own.
func (d *dump) notable() []bool {
	count := len(d.extents)
	shown := make([]bool, count)
	damaged, changed := 0, 0
	for i, e := range d.extents {
		shown[i] = count <= fullDump || i < endsShown || i >= count-endsShown || e.state == heap.Top || e.state == heap.DV
		if e.damaged && damaged < damageShown {
			damaged++
			shown[max(i-1, 0)], shown[i] = true, true // the culprit is often the chunk before
		} else if d.changed[i] && changed < changesShown {
			changed++
			shown[i] = true
		}
	}
	return shown
}

type tally struct {
	live, free, changed, damaged             int
	bytes, liveBytes, freeBytes, largestFree uint64
}

func (d *dump) tally(r run) (t tally) {
	for i := r.from; i < r.to; i++ {
		e := d.extents[i]
		t.bytes += e.Size
		if e.isLive() || e.block != 0 {
			t.live, t.liveBytes = t.live+1, t.liveBytes+e.Size
		} else if e.state.IsFree() {
			t.free, t.freeBytes, t.largestFree = t.free+1, t.freeBytes+e.Size, max(t.largestFree, e.Size)
		}
		if d.changed[i] {
			t.changed++
		}
		if e.damaged {
			t.damaged++
		}
	}
	return t
}
