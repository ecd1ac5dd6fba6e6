// Package timeline keeps the live bytes and the footprint over a run of any
// length, in few enough points to draw.
package timeline

import "slices"

// maxPoints is about as many as a screen has pixels across.
const maxPoints = 2048

// A Timeline has the highest values in each stride of calls. When the points
// run out it merges them in pairs, so no spike is ever lost. The zero value is
// empty.
type Timeline struct {
	Stride    int      `json:"stride"`
	Live      []uint64 `json:"live,omitempty"`
	Footprint []uint64 `json:"footprint,omitempty"`

	room int // calls that the last point has yet to take
}

// Add notes the values after one more call.
func (t *Timeline) Add(live, footprint uint64) {
	if t.room == 0 {
		t.addPoint()
	}
	t.room--
	last := len(t.Live) - 1
	t.Live[last], t.Footprint[last] = max(t.Live[last], live), max(t.Footprint[last], footprint)
}

func (t *Timeline) addPoint() {
	if t.Stride = max(t.Stride, 1); len(t.Live) == maxPoints {
		t.Stride, t.Live, t.Footprint = 2*t.Stride, Narrow(t.Live, maxPoints/2), Narrow(t.Footprint, maxPoints/2)
	}
	t.Live, t.Footprint, t.room = append(t.Live, 0), append(t.Footprint, 0), t.Stride
}

// Clone returns a timeline that can go on by itself.
func (t *Timeline) Clone() Timeline {
	return Timeline{t.Stride, slices.Clone(t.Live), slices.Clone(t.Footprint), t.room}
}

// Narrow spreads points over at most width columns, and returns the highest in each.
func Narrow(points []uint64, width int) []uint64 {
	columns := make([]uint64, min(len(points), width))
	for i, point := range points {
		column := &columns[i*len(columns)/len(points)]
		*column = max(*column, point)
	}
	return columns
}
