package lesson

import (
	"regexp"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// The marks that start a line.
const (
	partMark     = "## "
	questionMark = "?? "
)

// painted returns a line as the reader sees it.
func painted(line string, s style.Style) string {
	if question, asks := strings.CutPrefix(line, questionMark); asks {
		return s.Strong("Q:") + " " + question
	} else if strings.HasPrefix(line, partMark) {
		return s.Strong(line)
	}
	return line
}

// A paragraph is the lines from start up to end, without the blank ones after them.
type paragraph struct {
	start, end int
	opens      bool // a part
	asks       bool
}

// A page is what one screen shows: the lines from start up to end. Those before
// fresh were on the page before, and stay for as long as there is room, so that
// an answer has its question above it, and a question its picture.
type page struct {
	start, fresh, end int
	asks              bool
}

// A screen is the room that a page has.
type screen struct{ columns, rows int }

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// height counts the rows that a line takes, once the terminal has wrapped it.
func (s screen) height(line string) int {
	return 1 + max(0, style.Width(colour.ReplaceAllString(line, ""))-1)/s.columns
}

// paginate starts a page at each part and after each question. What is too long
// for the screen is broken between paragraphs, where it has any.
func paginate(lines []string, s screen) (pages []page) {
	above := make([]int, len(lines)+1) // rows, before each line
	for i, line := range lines {
		above[i+1] = above[i] + s.height(line)
	}
	fits := func(start, end int) bool { return above[end]-above[start] <= s.rows }
	all := paragraphs(lines, fits)
	for next := 0; next < len(all); {
		first, last := next, next
		for last+1 < len(all) && !all[last].asks && !all[last+1].opens && fits(all[first].start, all[last+1].end) {
			last++
		}
		for first > 0 && !all[first].opens && fits(all[first-1].start, all[last].end) {
			first--
		}
		pages = append(pages, page{all[first].start, all[next].start, all[last].end, all[last].asks})
		next = last + 1
	}
	return pages
}

// paragraphs cuts one that does not fit into several. The first part is opened by
// the title above it.
func paragraphs(lines []string, fits func(start, end int) bool) (all []paragraph) {
	inPart := false
	for i, line := range lines {
		opens, asks := strings.HasPrefix(line, partMark), strings.HasPrefix(line, questionMark)
		var open *paragraph
		if n := len(all); n > 0 && all[n-1].end == i && !opens && !asks {
			open = &all[n-1]
		}
		switch {
		case strings.TrimSpace(line) == "":
		case open == nil:
			all = append(all, paragraph{i, i + 1, opens && inPart, asks})
		case fits(open.start, i+1):
			open.end++
		default:
			asks, open.asks = open.asks, false
			all = append(all, paragraph{i, i + 1, false, asks})
		}
		inPart = inPart || opens
	}
	return all
}
