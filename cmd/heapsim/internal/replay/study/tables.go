package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay/account"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

const (
	wallsShown = 3
	barLength  = 10
)

// sideBySide prints rows with one cell for the peak and one for the end.
type sideBySide struct {
	printer
	peak, end *account.Account
}

func (t sideBySide) cells(label, peak, end string) { t.line("%-24s%27s %27s", label, peak, end) }

func (t sideBySide) title(text, peak, end string) {
	t.heading(fmt.Sprintf("%-24s%27s %27s", text, peak, end))
}

func (t sideBySide) row(label string, cell func(*account.Account) string) {
	t.cells("  "+label, cell(t.peak), cell(t.end))
}

// part is a row of bytes, with their share of the footprint.
func (t sideBySide) part(label string, bytes func(*account.Account) uint64) {
	t.row(label, func(a *account.Account) string {
		return fmt.Sprintf("%s %7s", words.Comma(bytes(a)), Percent(share(bytes(a), a.Footprint)))
	})
}

func (t sideBySide) partIfAny(label string, bytes func(*account.Account) uint64) {
	if bytes(t.peak)+bytes(t.end) > 0 {
		t.part(label, bytes)
	}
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
	t.title("Where the bytes are", fmt.Sprintf("at the peak (line %d)", s.peak.line), end)
	t.writeParts()
	if s.peak.halfway {
		p.line("  The peak is inside a realloc, which holds both the old block and the new.")
	}
	p.line("")
	if s.isFragmented(t.peak) || s.isFragmented(t.end) || p.All {
		t.title("Free chunks by size", "at the peak", end)
		t.writeSizes()
		p.line("")
	}
	if t.peak != t.end && (s.isFragmented(t.peak) || p.All) {
		writeWalls(p, "at the peak", t.peak)
	}
	if s.isFragmented(t.end) || p.All {
		writeWalls(p, end, t.end)
	}
}

// isFragmented reports whether holes take a part of the heap that is worth a look.
func (s *Study) isFragmented(a *account.Account) bool {
	const worthALook = 0.1
	return a.FreeChunks > 1 && share(a.Bytes.Holes(), s.peak.footprint) >= worthALook
}

func (t sideBySide) writeParts() {
	t.part("payload", func(a *account.Account) uint64 { return a.Bytes.Payload })
	t.part("heads", func(a *account.Account) uint64 { return a.Bytes.Head })
	t.partIfAny("footers", func(a *account.Account) uint64 { return a.Bytes.Footer })
	t.part("padding", func(a *account.Account) uint64 { return a.Bytes.Padding })
	t.partIfAny("guards", func(a *account.Account) uint64 { return a.Bytes.Guard })
	t.partIfAny("freed but held back", func(a *account.Account) uint64 { return a.Bytes.Held })
	if t.All {
		for bin := range bins.Count {
			t.partIfAny("free in "+bin.String(), func(a *account.Account) uint64 {
				if i := slices.IndexFunc(a.Bins, func(b account.Bin) bool { return b.Bin == bin }); i >= 0 {
					return a.Bins[i].Bytes
				}
				return 0
			})
		}
	} else {
		t.part("free in small bins", func(a *account.Account) uint64 { return a.Bytes.SmallBins })
		t.part("free in tree bins", func(a *account.Account) uint64 { return a.Bytes.TreeBins })
	}
	t.part("free in dv", func(a *account.Account) uint64 { return a.Bytes.DV })
	t.part("free in top", func(a *account.Account) uint64 { return a.Bytes.Top })
	t.part("segment overhead", func(a *account.Account) uint64 { return a.Bytes.Segments })
	t.part("footprint", func(a *account.Account) uint64 { return a.Footprint })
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

// writeWalls tells a leak from fragmentation, and names who causes the second.
func writeWalls(p printer, when string, a *account.Account) {
	const worthNaming = 0.01 // of the footprint
	walls := slices.DeleteFunc(slices.Clone(a.Walls), func(w account.Wall) bool {
		return !p.All && share(w.Apart.Bytes, a.Footprint) < worthNaming
	})
	if len(walls) == 0 {
		return
	}
	if !p.All {
		walls = walls[:min(len(walls), wallsShown)]
	}
	p.heading("What keeps free chunks apart " + when)
	p.line("  Live blocks are %s of the footprint, and the holes between them %s.",
		Percent(share(a.Bytes.Payload, a.Footprint)), Percent(share(a.Bytes.Holes(), a.Footprint)))
	for _, wall := range walls {
		p.line("  %s in %s, parted by %s in %s", humanize.IBytes(wall.Apart.Bytes), words.Count(wall.Apart.Chunks, "free chunk"),
			humanize.IBytes(wall.Bytes), words.Count(wall.Blocks, "block"))
		p.line("    from %v", wall.Site.Top())
		for i := 1; i < len(wall.Site); i++ {
			p.line("    called from %v", wall.Site[i])
		}
	}
	p.line("")
}
