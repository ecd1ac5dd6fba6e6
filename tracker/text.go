package tracker

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// TextOptions shape a report's text.
type TextOptions struct {
	// All shows every finding. Without it, findings from the same lines are
	// shown once, and the leaks are cut to what fits a screen.
	All bool
	// AllHint says how to ask for that, such as "--all".
	AllHint string
	// Source returns a line of a file, or "". By default files are read from disk.
	Source func(file string, line int) string
	// Emphasize may colour the kind that heads each finding.
	Emphasize func(kind string) string
}

const (
	mistakesShown  = 20
	leakLinesShown = 16
	textWidth      = 80
)

// WriteFindings writes the mistakes and the leaks, each followed by a blank line.
func (r *Report) WriteFindings(w io.Writer, options TextOptions) {
	p := newPrinter(w, options)
	p.mistakes(r)
	p.leaks(r)
}

// WriteEntry writes something that is no finding in the manner of one, so that a
// program can add to a report.
func (options TextOptions) WriteEntry(w io.Writer, heading, message string, at Site) {
	p := newPrinter(w, options)
	p.headline(heading, Printable(message))
	p.site("at", at)
	p.line("")
}

func newPrinter(w io.Writer, options TextOptions) *printer {
	if options.Source == nil {
		options.Source = new(Sources).Line
	}
	if options.Emphasize == nil {
		options.Emphasize = func(kind string) string { return kind }
	}
	return &printer{TextOptions: options, w: w}
}

type printer struct {
	TextOptions
	w     io.Writer
	lines int
}

func (p *printer) line(format string, args ...any) {
	fmt.Fprintf(p.w, format+"\n", args...)
	p.lines++
}

// headline writes "kind: message". Each clause of the message starts a line.
func (p *printer) headline(kind, message string) {
	const indent = "    "
	var lines []string
	lead := kind + ": "
	for clause := range strings.SplitAfterSeq(strings.TrimRight(message, " "), "; ") {
		lines = append(lines, Fold(lead, indent, " ", phrase.FindAllString(clause, -1), func(text string) int { return len(text) })...)
		lead = indent
	}
	lines[0] = p.Emphasize(kind+":") + strings.TrimRight(lines[0][len(kind)+1:], " ")
	for _, line := range lines {
		p.line("%s", line)
	}
}

// phrase is a word, or words that read badly on two lines: an aside in
// brackets, or a number with its unit.
var phrase = regexp.MustCompile(`\S*\([^()]*\)\S*|[\d,]+ bytes?\S*( (inside|before|after))?( block #\d+)?|block #\d+\S*|\S+`)

func (p *printer) site(label string, site Site) {
	if len(site) > 0 {
		p.line("  %s %v", label, site[0])
		p.under(site)
	}
}

// under writes what goes under a site's location: its source line and its callers.
func (p *printer) under(site Site) {
	if len(site) == 0 {
		return
	}
	if text := strings.TrimSpace(p.Source(site[0].File, site[0].Line)); text != "" {
		p.line("      %s", Printable(fmt.Sprintf("%.*s", 2*textWidth, text)))
	}
	for _, caller := range site[1:] {
		p.line("    called from %v", caller)
	}
}

func (p *printer) hint() string {
	if p.AllHint == "" {
		return ""
	}
	return " (" + p.AllHint + " shows all)"
}

func (p *printer) mistakes(r *Report) {
	type likeness struct {
		kind          Kind
		at, allocated Frame
	}
	likenessOf := func(f *Finding) likeness { return likeness{f.Kind, f.At.Top(), f.Block.AllocatedAt.Top()} }
	alike := map[likeness]uint64{}
	for i := range r.Mistakes {
		alike[likenessOf(&r.Mistakes[i])]++
	}
	shown, hidden := 0, uint64(0)
	for i := range r.Mistakes {
		f := &r.Mistakes[i]
		n := alike[likenessOf(f)]
		delete(alike, likenessOf(f))
		switch {
		case p.All:
			p.mistake(f, 0)
		case n > 0 && shown < mistakesShown:
			p.mistake(f, n-1)
			shown++
		default:
			hidden += n
		}
	}
	if hidden > 0 {
		p.line("... and %s%s\n", Count(hidden, "more mistake"), p.hint())
	}
	if r.Dropped > 0 {
		p.line("... and %s, past the limit of findings that are kept\n", Count(r.Dropped, "more mistake"))
	}
}

func (p *printer) mistake(f *Finding, alike uint64) {
	p.headline(string(f.Kind), f.Message)
	switch {
	case !f.Noticed:
		p.site("at", f.At)
	case len(f.At) == 0:
		p.line("  noticed at the end")
	default:
		p.site("noticed at", f.At)
	}
	if f.Kind == DoubleFree {
		p.site("first freed at", f.FreedAt)
	} else {
		p.site("freed at", f.FreedAt)
	}
	p.site("allocated at", f.Block.AllocatedAt)
	p.site("last resized at", f.Block.ResizedAt)
	if f.Repeats > 0 {
		p.line("  repeated %s", Count(uint64(f.Repeats), "more time"))
	}
	if alike > 0 {
		p.line("  and %s more like it%s", Comma(alike), p.hint())
	}
	p.line("")
}

func (p *printer) leaks(r *Report) {
	if len(r.Groups) == 0 {
		return
	}
	start, heading := p.lines, string(Leak)
	if r.StillAllocated {
		heading = "still allocated"
	}
	for i, g := range r.Groups {
		if !p.All && p.lines-start >= leakLinesShown && i < len(r.Groups)-1 {
			blocks, bytes := total(r.Groups[i:])
			p.line("... and %s in %s from %s%s", Count(bytes, "byte"), Count(blocks, "block"),
				Count(len(r.Groups)-i, "more site"), p.hint())
			break
		}
		p.leakGroup(heading, g)
	}
	p.line("")
	if p.All && len(r.Leaks) > len(r.Groups) {
		for _, b := range r.Leaks {
			p.line("%s", strings.TrimSpace(fmt.Sprintf("%v %v %s", b.Addr, b, b.Reach.phrase())))
		}
		p.line("")
	}
}

// leakGroup keeps to two lines where it can, so that many sites fit a screen.
func (p *printer) leakGroup(heading string, g LeakGroup) {
	what := "block " + g.First.Label()
	if g.Blocks > 1 {
		what = Count(g.Blocks, "block")
	}
	text := Count(g.Bytes, "byte") + " in " + what
	if g.First.Reach != 0 {
		text += ", " + g.First.Reach.phrase()
	}
	site := g.First.AllocatedAt
	if len(site) > 0 {
		text += ", from " + site[0].String()
	}
	p.line("%s %s", p.Emphasize(heading+":"), text)
	p.under(site)
	if g.Blocks == 1 {
		p.site("last resized at", g.First.ResizedAt)
	}
}
