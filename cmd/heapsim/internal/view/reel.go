package view

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
)

// reel is a run of calls that the page can show without any of the others.
type reel struct {
	Start  []change `json:"start"` // the whole board
	Gauges gauges   `json:"gauges"`
	Calls  []call   `json:"calls"`

	first  int // the number of its first call
	weight int // its calls' changes and decisions
}

// packed is a reel as gzipped JSON.
type packed struct {
	First  int    `json:"first"`
	Packed []byte `json:"packed"`
}

// shortestReel is the weight that unpacks in a few milliseconds.
const shortestReel = 20_000

func (r *reel) add(c call) {
	r.Calls = append(r.Calls, c)
	for _, d := range c.Decisions {
		r.weight += 1 + len(d.Changes)
	}
}

// isFull reports whether to start another reel. Each repeats the whole board, so
// a larger heap gets longer reels, and the page grows no faster than the run.
func (r *reel) isFull() bool { return r.weight >= max(shortestReel, 3*len(r.Start)) }

func (r *reel) pack() (packed, error) {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	err := errors.Join(json.NewEncoder(zipper).Encode(r), zipper.Close())
	return packed{r.first, out.Bytes()}, err
}

// timeline has the peaks of each stride of calls.
type timeline struct {
	Stride    int      `json:"stride"`
	Live      []uint64 `json:"live,omitempty"`
	Footprint []uint64 `json:"footprint,omitempty"`
}

// mostPoints is about as many as a screen has pixels across.
const mostPoints = 2048

// add notes the gauges after a call, counted from 0.
func (t *timeline) add(call int, g gauges) {
	if call/t.Stride == mostPoints {
		t.Stride, t.Live, t.Footprint = 2*t.Stride, halve(t.Live), halve(t.Footprint)
	}
	i := call / t.Stride
	if i == len(t.Live) {
		t.Live, t.Footprint = append(t.Live, 0), append(t.Footprint, 0)
	}
	t.Live[i], t.Footprint[i] = max(t.Live[i], g.Live), max(t.Footprint[i], g.Footprint)
}

func halve(peaks []uint64) []uint64 {
	for i := range len(peaks) / 2 {
		peaks[i] = max(peaks[2*i], peaks[2*i+1])
	}
	return peaks[:len(peaks)/2]
}
