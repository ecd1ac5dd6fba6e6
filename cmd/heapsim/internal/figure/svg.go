package figure

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// Kind is that of the files that [Figure.WriteSVG] writes.
var Kind = files.NewKind("a figure that heapsim drew", `^<svg [^>]*>\s*<!-- drawn by heapsim -->`)

// The shapes have attributes and no style sheet, which slide programs may ignore.
const opening = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" ` +
	`font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="10">
<!-- drawn by heapsim -->
<title>%[3]s</title>
<defs><pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">` +
	`<rect width="5" height="5" fill="#ddd"/><path d="M1 0v5" stroke="#aaa"/></pattern></defs>
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
`

var fills = [...]string{plain: "#fff", shaded: "#ddd", hatched: "url(#hatch)", omitted: "#fff"}

// canvas collects shapes, and how far to the right its lines of text reach.
type canvas struct {
	strings.Builder
	width int
}

// WriteSVG writes the figure.
func (f *Figure) WriteSVG(w io.Writer) error {
	const border, lineHeight = 16, 16
	l := f.layOut()
	left := border + l.margins[backwards].width()
	c := &canvas{width: left + l.width + l.margins[onwards].width()}
	title := style.Clip(words.Printable(f.title), rowWidth/10)
	y := border + 12
	c.line(left, y, 16, title)
	y += lineHeight + 2
	c.line(left, y, 12, f.subtitle)
	if f.overview != nil {
		y = c.overview(f.overview, left, y+lineHeight)
	}

	fmt.Fprintf(c, `<g transform="translate(%d %d)" text-anchor="middle">`+"\n", left, y)
	for _, p := range l.boxes {
		c.box(p, l.rows[p.row].y)
	}
	for _, a := range l.arrows {
		c.arrow(l, a)
	}
	c.WriteString("</g>\n")

	y += l.height + lineHeight/2
	for _, note := range f.notes {
		y += lineHeight
		c.line(left, y, 11, note)
	}
	_, err := fmt.Fprintf(w, opening+"%[4]s</svg>\n", c.width+border, y+border, escape(title), c)
	return err
}

// escape also replaces the two characters that Printable may keep, but XML forbids.
func escape(text string) string {
	return html.EscapeString(strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd").Replace(words.Printable(text)))
}

func (c *canvas) line(x, y, size int, text string) {
	c.width = max(c.width, x+style.Width(text)*size*61/100)
	c.text(x, y, fmt.Sprintf(` font-size="%d"`, size), text)
}

func (c *canvas) text(x, y int, attributes, text string) {
	if text != "" {
		fmt.Fprintf(c, `<text x="%d" y="%d"%s>%s</text>`+"\n", x, y, attributes, escape(text))
	}
}

func (c *canvas) rect(x, y, width, height int, attributes string) {
	fmt.Fprintf(c, `<rect x="%d" y="%d" width="%d" height="%d" stroke="#000" %s/>`+"\n", x, y, width, height, attributes)
}

func (c *canvas) box(p *placed, y int) {
	x := p.x
	for _, cell := range p.cells {
		width, attributes := cell.width(), `fill="`+fills[cell.look]+`" stroke-width="0.5"`
		if cell.look == omitted {
			attributes += ` stroke-dasharray="3"`
		}
		c.rect(x, y, width, cellHeight, attributes)
		c.text(x+width/2, y+14, "", cell.caption)
		c.text(x+width/2, y+32, ` font-size="13" font-weight="bold"`, cell.text())
		c.text(x+width/2, y+47, "", cell.note)
		if cell.damaged {
			c.rect(x+2, y+2, width-4, cellHeight-4, `fill="none" stroke-width="3"`)
			c.text(x+width-8, y-3, ` font-size="13" font-weight="bold"`, "!")
		}
		x += width
	}
	if p.chunk != 0 {
		c.rect(p.x, y, p.width, cellHeight, `fill="none" stroke-width="2"`)
	}
}

func (c *canvas) arrow(l *layout, a *arrow) {
	// Everything is mirrored for an arrow that leads back.
	away, edge, margin, dashes := -1, 0, l.width+distanceOf(a.margin), ""
	if a.side == backwards {
		away, edge, margin, dashes = 1, cellHeight, -distanceOf(a.margin), ` stroke-dasharray="4 3"`
	}
	via, to := l.rows[a.via].y+edge, l.rows[a.to.row].y+edge
	from := via
	if a.via != a.from.row {
		from = l.rows[a.from.row].y + cellHeight - edge
	}
	path := fmt.Sprintf("M%d %dV%d", a.start, from, via+away*distanceOf(a.leaving))
	if a.via != a.to.row {
		path += fmt.Sprintf("H%dV%d", margin, to+away*distanceOf(a.arriving))
	}
	fmt.Fprintf(c, `<path d="%sH%dV%d" fill="none" stroke="#000"%s/>`, path, a.end, to+away*8, dashes)
	fmt.Fprintf(c, `<circle cx="%d" cy="%d" r="3"/><path d="M%d %dl-4 %dh8z"/>`+"\n", a.start, from, a.end, to+away, away*8)
}

// overview draws each slice as high as it is live, and returns where it ends.
func (c *canvas) overview(o *overview, x, y int) int {
	const height, sliceWidth = 30, 3
	width := sliceWidth * len(o.live)
	fmt.Fprintf(c, `<path fill="#999" d="M%d %d`, x, y+height)
	for _, share := range o.live {
		fmt.Fprintf(c, "V%dh%d", y+height-int(share*height+0.5), sliceWidth)
	}
	fmt.Fprintf(c, `V%dz"/>`+"\n", y+height)
	c.rect(x, y, width, height, `fill="none"`)
	fmt.Fprintf(c, `<path d="M%d %dl-5 9h10z"/>`+"\n", x+int(o.focus*float64(width)), y+height+1)
	c.line(x, y+height+24, 11, "The whole heap to scale, shaded as high as it is in use. The triangle marks the call's place.")
	c.width = max(c.width, x+width)
	return y + height + 28
}
