package study

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/timeline"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const (
	chartColumns = 64
	chartRows    = 8
)

// A column has the highest values in a run of calls.
type column struct {
	Live      uint64 `json:"live_bytes"`
	Footprint uint64 `json:"footprint"`
}

func columnsOf(t *timeline.Timeline) []column {
	live, footprint := timeline.Narrow(t.Live, chartColumns), timeline.Narrow(t.Footprint, chartColumns)
	columns := make([]column, len(live))
	for i := range columns {
		columns[i] = column{live[i], footprint[i]}
	}
	return columns
}

// drawChart writes a chart whose top row is the peak footprint.
func (s *Study) drawChart(w io.Writer) {
	columns, peak := s.columns, s.peak.footprint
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
	fmt.Fprintf(w, "%10s  %*s\n", "", length, words.Count(s.end.calls, "call"))
}
