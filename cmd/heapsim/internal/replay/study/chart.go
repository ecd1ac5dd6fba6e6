package study

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const (
	chartColumns = 64
	chartRows    = 8
	maxPoints    = 8 * chartColumns
)

// A point has the highest values in a run of calls.
type point struct {
	Live      uint64 `json:"live_bytes"`
	Footprint uint64 `json:"footprint"`
}

func (p point) with(other point) point {
	return point{max(p.Live, other.Live), max(p.Footprint, other.Footprint)}
}

// A timeline keeps a run of any length in a few points. When they run out it
// merges them in pairs, so that each stands for twice as many calls.
type timeline struct {
	points []point
	merges int
	calls  uint64
}

func (t *timeline) add(live, footprint uint64) {
	if t.calls>>t.merges == maxPoints {
		for i := range maxPoints / 2 {
			t.points[i] = t.points[2*i].with(t.points[2*i+1])
		}
		t.points, t.merges = t.points[:maxPoints/2], t.merges+1
	}
	i := int(t.calls >> t.merges)
	if i == len(t.points) {
		t.points = append(t.points, point{})
	}
	t.points[i] = t.points[i].with(point{live, footprint})
	t.calls++
}

// columns spreads the points over the chart, or has one for each of a few calls.
func (t *timeline) columns() []point {
	columns := make([]point, min(len(t.points), chartColumns))
	for i, p := range t.points {
		column := &columns[i*len(columns)/len(t.points)]
		*column = column.with(p)
	}
	return columns
}

// draw writes a chart whose top row is peak.
func (t *timeline) draw(w io.Writer, peak uint64) {
	columns := t.columns()
	width := chartColumns / len(columns)
	for row := chartRows; row > 0; row-- {
		reaches := func(value uint64) bool { return 2*chartRows*value >= uint64(2*row-1)*peak }
		var marks strings.Builder
		for _, p := range columns {
			mark := " "
			if reaches(p.Live) {
				mark = "#"
			} else if reaches(p.Footprint) {
				mark = "."
			}
			marks.WriteString(strings.Repeat(mark, width))
		}
		label := ""
		if row%(chartRows/2) == 0 {
			label = humanize.IBytes(peak * uint64(row) / chartRows)
		}
		fmt.Fprintf(w, "%10s |%s\n", label, strings.TrimRight(marks.String(), " "))
	}
	length := width * len(columns)
	fmt.Fprintf(w, "%10s +%s\n", "0", strings.Repeat("-", length))
	fmt.Fprintf(w, "%10s  %*s\n", "", length, words.Count(t.calls, "call"))
}
