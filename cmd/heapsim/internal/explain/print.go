package explain

import (
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// The levels of explanation.
const (
	Off       = iota
	Decisions // why each call did what it did
	EachWord  // and every tag and link that it wrote
)

// Printer writes narrations for a terminal, within 80 columns.
type Printer struct {
	Out   io.Writer
	Style style.Style
	Level int // may change between calls
	// Unnumbered leaves out where each call is, for a reader who has no source.
	Unnumbered bool
}

// Watch prints each later call of m, while the level is not [Off].
func (p *Printer) Watch(m *machine.Machine) {
	narrator := New(m)
	m.Watch(func(step *machine.Step) {
		if p.Level != Off {
			narrator.OmitWords = p.Level < EachWord
			p.Print(narrator.Narrate(step))
		}
	})
}

// Print writes one narration.
func (p *Printer) Print(n Narration) {
	var text strings.Builder
	write := func(paint func(string) string, lead, indent, line string) {
		text.WriteString(paint(strings.Join(style.Wrap(lead, indent, line), "\n")))
		text.WriteByte('\n')
	}
	place := ""
	if n.Place != "" && !p.Unnumbered {
		place = style.Clip(n.Place, style.Columns/2) + "  "
	}
	write(p.Style.Strong, place, "    ", n.Heading)
	for _, s := range n.Sentences {
		paint := func(text string) string { return text }
		if s.Mistake {
			paint = p.Style.Bad
		}
		write(paint, "  ", "    ", s.Text)
		if p.Level < EachWord {
			continue
		}
		for _, w := range s.Words {
			write(p.Style.Faint, "      ", "          ", w.String())
		}
		if s.MoreWords > 0 {
			write(p.Style.Faint, "      ", "", "and "+words.Count(s.MoreWords, "more word"))
		}
	}
	fmt.Fprint(p.Out, text.String())
}

// String returns a line such as "0x10004  head of 0x10000: 0x1b -> 0x19 (24 | PINUSE)".
func (w Word) String() string {
	text := fmt.Sprintf("%-7v  %s: %#x -> %#x", w.Addr, w.Role, w.Old, w.New)
	if w.Meaning != "" {
		text += " (" + w.Meaning + ")"
	}
	return text
}
