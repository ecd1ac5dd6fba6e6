// Package draw makes the terminal's pictures of a heap: the map of its chunks,
// its bins, and its words with their roles.
//
// A picture starts from a [Survey], a walk that gets past damage and that
// changes nothing, neither in the heap nor in the tracker's findings. The
// pictures keep to 80 columns and to about a screen, however large the heap.
// What they leave out they count, and damage is always shown first.
package draw

import (
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// Drawer draws one machine. Each picture is lines of text, with no final newline.
type Drawer struct {
	machine  *machine.Machine
	style    style.Style
	lastDump []extent // nil before the first

	latest   *Survey
	latestAt uint64 // the machine's changes when it was made
	// What the latest whole survey found holds until there is another stray write.
	strays             uint64
	badTags, anyDamage bool
}

// New returns a drawer for m.
func New(m *machine.Machine, s style.Style) *Drawer { return &Drawer{machine: m, style: s} }

// survey returns a survey of the whole heap.
func (dr *Drawer) survey() *Survey {
	if m := dr.machine; !dr.isCurrent() || dr.latest.extents == nil {
		s := NewSurvey(m)
		dr.latest, dr.latestAt, dr.strays = s, m.Changes(), m.StrayWrites()
		dr.badTags, dr.anyDamage = len(s.damage) > len(s.overrun), len(s.damage) > 0
	}
	return dr.latest
}

// surveyForPlace returns a survey that is good for asking about a few addresses.
func (dr *Drawer) surveyForPlace() *Survey {
	switch {
	case dr.isCurrent():
	case dr.badTags || dr.mayHaveNewDamage():
		return dr.survey()
	default:
		dr.latest, dr.latestAt = surveyAreas(dr.machine), dr.machine.Changes()
	}
	return dr.latest
}

func (dr *Drawer) isCurrent() bool { return dr.latest != nil && dr.latestAt == dr.machine.Changes() }

func (dr *Drawer) mayHaveNewDamage() bool { return dr.strays != dr.machine.StrayWrites() }

// picture is the lines drawn so far.
type picture struct {
	style style.Style
	lines []string
}

func unpainted(text string) string { return text }

// add appends a line, which is cut off if it is too wide.
func (p *picture) add(paint func(string) string, format string, args ...any) {
	line := strings.TrimRight(fmt.Sprintf(format, args...), " ")
	p.lines = append(p.lines, paint(style.Clip(line, style.Columns)))
}

// flow appends text after lead, and wraps it to line up with its own start.
func (p *picture) flow(paint func(string) string, lead, text string) {
	for _, line := range style.Wrap(lead, strings.Repeat(" ", style.Width(lead)), text) {
		p.lines = append(p.lines, paint(strings.TrimRight(line, " ")))
	}
}

// damageShown is how many damaged places a picture spells out.
const damageShown = 6

func (p *picture) listDamage(s *Survey) {
	for _, text := range s.Damage(damageShown, "damaged place") {
		p.flow(p.style.Bad, "! ", text)
	}
}

func (p *picture) String() string { return strings.Join(p.lines, "\n") }
