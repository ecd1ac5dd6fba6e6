package figure

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// Lengths are in pixels. The type has a fixed width, so text can be measured.
const (
	rowWidth    = 920
	cellHeight  = 54
	laneWidth   = 8
	smallLetter = 6
	largeLetter = 8
	longestName = 20
)

// A row is boxes side by side. Arrows that lead on run in lanes above it, and
// those that lead back in lanes below, so that no arrow crosses a box. To pass
// a row, the first kind go by the right margin, and the second by the left.
type row struct {
	lanes [2]lanes // by side
	y     int
}

// The sides on which arrows run.
const (
	onwards = iota
	backwards
)

type placed struct {
	box
	row      int
	x, width int
	arrivals [2]int // by side
}

type arrow struct {
	side       int
	from, to   *placed
	start, end int // x
	via        int // the row whose lanes it enters first
	// The lanes beside via, in the margin, and beside to. If via is to's row, there is only the first.
	leaving, margin, arriving int
}

type layout struct {
	boxes   []*placed
	rows    []*row
	arrows  []*arrow
	margins [2]lanes // by side
	width   int      // of the widest row
	height  int
}

func (c *cell) text() string { return style.Clip(c.value, longestName) }

func (c *cell) width() int {
	const padding, perDoubling, mostDoublings = 10, 11, 9
	text := max(smallLetter*max(len(c.caption), len(c.note)), largeLetter*style.Width(c.text()))
	return padding + max(text, 20+perDoubling*min(bits.Len64(c.words), mostDoublings))
}

func (f *Figure) layOut() *layout {
	l := &layout{}
	l.fillRows(f.heads, 24)
	l.fillRows(f.boxes, 0)
	l.findArrows()
	l.chooseLanes()
	const gap = 18
	for _, r := range l.rows {
		r.y = l.height + gap + r.lanes[onwards].width()
		l.height = r.y + cellHeight + r.lanes[backwards].width()
	}
	return l
}

func (l *layout) fillRows(boxes []box, gap int) {
	x := 0
	for i, b := range boxes {
		p := &placed{box: b}
		for _, c := range b.cells {
			p.width += c.width()
		}
		isLastTag := i == len(boxes)-1 && len(b.cells) == 1 // which would look lost on a row of its own
		if i == 0 || b.startsRow || x+p.width > rowWidth && !isLastTag {
			l.rows, x = append(l.rows, &row{}), 0
		}
		p.row, p.x = len(l.rows)-1, x
		l.boxes = append(l.boxes, p)
		l.width, x = max(l.width, x+p.width), x+p.width+gap
	}
}

// findArrows leaves out a link to a block that has no box. Its cell has the address.
func (l *layout) findArrows() {
	targets := map[chunk.Chunk]*placed{}
	for _, p := range l.boxes {
		targets[p.chunk] = p
	}
	for _, p := range l.boxes {
		x := p.x
		for _, c := range p.cells {
			if to := targets[c.link]; c.link != 0 && to != nil {
				l.arrows = append(l.arrows, newArrow(p, to, x+c.width()/2, c.backwards))
			}
			x += c.width()
		}
	}
}

// newArrow starts towards its end: the lanes above the next row are just below this one.
func newArrow(from, to *placed, start int, leadsBack bool) *arrow {
	a := &arrow{from: from, to: to, start: start, via: from.row}
	if leadsBack {
		a.side = backwards
	}
	if leadsBack && to.row < from.row {
		a.via--
	} else if !leadsBack && to.row > from.row {
		a.via++
	}
	a.end = to.x + 12 + 10*min(to.arrivals[a.side], 3)
	to.arrivals[a.side]++
	return a
}

// chooseLanes gives the shortest arrows the nearest lanes, so that few cross.
func (l *layout) chooseLanes() {
	distance := func(a, b int) int { return max(a-b, b-a) }
	slices.SortStableFunc(l.arrows, func(a, b *arrow) int {
		return cmp.Or(distance(a.via, a.to.row)-distance(b.via, b.to.row), distance(a.start, a.end)-distance(b.start, b.end))
	})
	for _, a := range l.arrows {
		from, to := &l.rows[a.via].lanes[a.side], &l.rows[a.to.row].lanes[a.side]
		if from == to {
			a.leaving = from.take(a.start, a.end, laneWidth)
			continue
		}
		edge := [2]int{onwards: l.width, backwards: 0}[a.side]
		a.leaving, a.arriving = from.take(a.start, edge, laneWidth), to.take(a.end, edge, laneWidth)
		a.margin = l.margins[a.side].take(a.via, a.to.row, 0)
	}
}

// lanes has, for each lane, the stretches of it that are taken.
type lanes [][][2]int

// take returns the first lane that is clear from one place to another, and a
// little beyond.
func (ls *lanes) take(a, b, beyond int) int {
	low, high := min(a, b)-beyond, max(a, b)+beyond
	lane := slices.IndexFunc(*ls, func(taken [][2]int) bool {
		return !slices.ContainsFunc(taken, func(t [2]int) bool { return t[0] <= high && low <= t[1] })
	})
	if lane < 0 {
		lane, *ls = len(*ls), append(*ls, nil)
	}
	(*ls)[lane] = append((*ls)[lane], [2]int{low, high})
	return lane
}

func (ls *lanes) width() int {
	if len(*ls) == 0 {
		return 0
	}
	return distanceOf(len(*ls) - 1)
}

// distanceOf returns how far a lane is from the boxes. The first leaves room for an arrowhead.
func distanceOf(lane int) int { return (lane + 2) * laneWidth }
