package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

const (
	holdersShown    = 5
	separatorsShown = 3
	barLength       = 10
)

// sideBySide prints rows with one cell for the peak and one for the end.
type sideBySide struct {
	printer
	peak, end *account.Account
}

func cells(label, peak, end string) string { return fmt.Sprintf("%-24s%27s %27s", label, peak, end) }

func (t sideBySide) row(label string, cell func(*account.Account) string) {
	t.line("%s", cells("  "+label, cell(t.peak), cell(t.end)))
}

func (s *Study) writeAccounts(p printer) {
	if s.peak.Account == nil || s.end.Account == nil {
		return
	}
	t := sideBySide{p, s.peak.Account, s.end.Account}
	end := "at the end"
	if s.Outcome.Stopped != nil {
		end = "when it stopped"
	}
	t.heading(cells("Where the bytes are", fmt.Sprintf("at the peak (line %d)", s.peak.line), end))
	t.writeParts()
	if s.peak.halfway {
		p.line("  The peak is inside a realloc, which holds both the old block and the new.")
	}
	p.line("")
	if s.isFragmented(t.peak) || s.isFragmented(t.end) || p.All {
		t.heading(cells("Free "+t.peak.Terms.Chunk+"s by size", "at the peak", end))
		t.writeSizes()
		p.line("")
	}
	if t.peak != t.end && (s.isFragmented(t.peak) || p.All) {
		writeSeparators(p, "at the peak", t.peak)
	}
	if s.isFragmented(t.end) || p.All {
		writeSeparators(p, end, t.end)
	}
}

// isFragmented reports whether holes take a part of the heap that is worth a look.
func (s *Study) isFragmented(a *account.Account) bool {
	const worthALook = 0.1
	return a != nil && a.FreeChunks > 1 && share(a.Bytes.Holes(), s.peak.footprint) >= worthALook
}

// writeParts gives each use of the bytes, with its share of the footprint.
func (t sideBySide) writeParts() {
	cell := func(bytes uint64, a *account.Account) string {
		return fmt.Sprintf("%s %7s", words.Comma(bytes), Percent(share(bytes, a.Footprint)))
	}
	part := func(label string, peak, end uint64) {
		t.line("%s", cells("  "+label, cell(peak, t.peak), cell(end, t.end)))
	}
	atEnd := t.end.Rows(t.All)
	for i, row := range t.peak.Rows(t.All) {
		if !row.Optional || row.Bytes+atEnd[i].Bytes > 0 {
			part(row.Label, row.Bytes, atEnd[i].Bytes)
		}
	}
	part("footprint", t.peak.Footprint, t.end.Footprint)
	if t.peak.Terms.Chunk == "block" { // the textbook's names for the waste
		t.line("")
		part("internal fragmentation", t.peak.Bytes.Internal(), t.end.Bytes.Internal())
		part("external fragmentation", t.peak.Bytes.Holes(), t.end.Bytes.Holes())
	}
}

// writeSizes draws a histogram, in which a bar is a class's share of the free bytes.
func (t sideBySide) writeSizes() {
	for class := range 63 {
		from := uint64(1) << class
		cell := func(a *account.Account) string {
			i := slices.IndexFunc(a.Sizes, func(c account.SizeClass) bool { return c.From == from })
			if i < 0 {
				return ""
			}
			c := a.Sizes[i]
			bar := strings.Repeat("#", int(barLength*share(c.Bytes, a.Bytes.Free())+0.5))
			return fmt.Sprintf("%s %8s %-*s", words.Comma(c.Chunks), humanize.IBytes(c.Bytes), barLength, bar)
		}
		if cell(t.peak)+cell(t.end) != "" {
			t.row(strings.ReplaceAll(humanize.IBytes(from)+" to "+humanize.IBytes(2*from), ".0", ""), cell)
		}
	}
	t.row("largest", func(a *account.Account) string { return words.Count(a.LargestFree, "byte") })
}

// writeSeparators tells a leak from fragmentation, and names who causes the second.
func writeSeparators(p printer, when string, a *account.Account) {
	const worthNaming = 0.01 // of the footprint
	separators := slices.DeleteFunc(slices.Clone(a.Separators), func(w account.Group) bool {
		return !p.All && share(w.Apart.Bytes, a.Footprint) < worthNaming
	})
	if len(separators) == 0 {
		return
	}
	p.heading("What keeps free " + a.Terms.Chunk + "s apart " + when)
	p.line("  Live blocks are %s of the footprint, and the holes between them %s.",
		Percent(share(a.Bytes.Payload, a.Footprint)), Percent(share(a.Bytes.Holes(), a.Footprint)))
	for _, separator := range p.shown(separators, separatorsShown) {
		p.line("  %s in %s, parted by %s in %s", humanize.IBytes(separator.Apart.Bytes), words.Count(separator.Apart.Chunks, "free "+a.Terms.Chunk),
			humanize.IBytes(separator.Bytes), words.Count(separator.Blocks, "block"))
		p.line("    from %v", separator.Site.Top())
		p.writeCallers("    ", separator.Site)
	}
	p.line("")
}

// writeHolders lists who holds most of so many bytes.
func (p printer) writeHolders(holders []account.Group, total uint64) {
	rest := total
	for _, h := range p.shown(holders, holdersShown) {
		rest -= h.Bytes
		amount := words.Count(h.Bytes, "byte") + " in " + words.Count(h.Blocks, "block")
		if h.Site == nil {
			p.line("  %6s  %s of %s", Percent(share(h.Bytes, total)), amount, words.Comma(h.Size))
			continue
		}
		p.line("  %6s  %s, from %v", Percent(share(h.Bytes, total)), amount, h.Site.Top())
		p.writeCallers("            ", h.Site)
	}
	if rest > 0 {
		p.line("  %6s  %s in other blocks", Percent(share(rest, total)), words.Count(rest, "byte"))
	}
}

// shown returns the first so many groups, unless all are wanted.
func (p printer) shown(groups []account.Group, most int) []account.Group {
	if p.All {
		return groups
	}
	return groups[:min(len(groups), most)]
}

func (p printer) writeCallers(indent string, site tracker.Site) {
	for i := 1; i < len(site); i++ {
		p.line("%scalled from %v", indent, site[i])
	}
}
