package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// Program is what more there is to say of a real program's run.
type Program struct {
	Status      int    // its own, as a shell gives it
	Ending      string // "exit status 0", or "signal: aborted"
	Base        uint64 // what its pointers add to the heap's addresses
	LeaksSought bool
	Notes       []string // such as which processes were not checked
}

// write continues the statistics.
func (p *Program) write(w io.Writer, o *Outcome) {
	if r := o.Report; r.ReachableBlocks > 0 {
		fmt.Fprintf(w, "at exit    %s in %s still reachable (--reachable lists them)\n",
			humanize.IBytes(r.ReachableBytes), words.Count(r.ReachableBlocks, "block"))
	}
	if len(o.Report.Mistakes) > 0 && p.Base != 0 {
		fmt.Fprintf(w, "base       the program's pointers are heap addresses plus %#x\n", p.Base)
	}
	if p.Status != 0 && o.Stopped == nil {
		fmt.Fprintf(w, "ended by   %s\n", p.Ending)
	}
	p.WriteNotes(w)
}

// WriteNotes writes the notes, folded for a terminal.
func (p *Program) WriteNotes(w io.Writer) {
	for _, note := range p.Notes {
		fmt.Fprintln(w, strings.Join(style.Wrap("note: ", "  ", note), "\n"))
	}
}

// blindSpots continues a verdict of "no findings".
func (p *Program) blindSpots() string {
	if !p.LeaksSought {
		return "; not looked for: leaks, bad reads, and where an overrun was made"
	}
	return "; not looked for: bad reads, and where an overrun was made"
}

func (p *Program) members(o *Outcome) []Member {
	members := []Member{{"status", p.Status}, {"ending", p.Ending}}
	if p.Base != 0 {
		members = append(members, Member{"base", fmt.Sprintf("%#x", p.Base)})
	}
	if r := o.Report; r.ReachableBlocks > 0 {
		members = append(members, Member{"reachable", map[string]uint64{"blocks": r.ReachableBlocks, "bytes": r.ReachableBytes}})
	}
	if len(p.Notes) > 0 {
		members = append(members, Member{"notes", p.Notes})
	}
	return members
}
