package tracker

import (
	"iter"
	"strings"
)

// Report is the outcome of a run.
type Report struct {
	Mistakes []Finding   // every finding but the leaks, in order
	Dropped  uint64      // mistakes past [Options.MaxFindings]
	Leaks    []Block     // in ID order
	Groups   []LeakGroup // the same by site, the largest first
	Stats    Stats
}

// ReportOptions say which live blocks are leaks.
type ReportOptions struct {
	// Since leaves out the blocks that were live at a mark.
	Since Mark
	// Roots are the pointers that the program still holds. With them, each
	// leak gets its [Reach]. The iterator must not call the tracker.
	Roots iter.Seq[Ptr]
	// Unfinished leaves out all leaks, for a program that was cut short.
	Unfinished bool
}

// Report runs [Tracker.Check] and returns all that was found, with every live
// block as a leak. The tracker can be used further.
func (t *Tracker) Report() *Report { return t.ReportWith(ReportOptions{}) }

// ReportWith is [Tracker.Report] with a say in what counts as a leak.
func (t *Tracker) ReportWith(options ReportOptions) *Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.here = 0
	t.check()
	r := &Report{Mistakes: t.findings.from(0), Dropped: t.findings.dropped, Stats: t.currentStats()}
	if !options.Unfinished {
		r.Leaks, r.Groups = t.leaks(options)
	}
	return r
}

// Leaks returns the leaks of [Tracker.ReportWith] alone, and checks nothing.
func (t *Tracker) Leaks(options ReportOptions) *Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &Report{Stats: t.currentStats()}
	r.Leaks, r.Groups = t.leaks(options)
	return r
}

// Clean reports whether there is no mistake and no leak.
func (r *Report) Clean() bool { return len(r.Mistakes) == 0 && len(r.Groups) == 0 }

// Findings yields the mistakes, and then a finding for each leaked block.
func (r *Report) Findings() iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for _, f := range r.Mistakes {
			if !yield(f) {
				return
			}
		}
		for _, b := range r.Leaks {
			message := b.String() + " was never freed"
			if b.Reach != 0 {
				message += ", and is " + b.Reach.phrase()
			}
			if !yield(Finding{Kind: Leak, Message: message, Block: b, Addr: b.Addr}) {
				return
			}
		}
	}
}

// String returns the findings and the statistics as text.
func (r *Report) String() string {
	var text strings.Builder
	r.WriteFindings(&text, TextOptions{})
	return text.String() + r.Stats.String() + r.Verdict() + "\n"
}

// Verdict sums the report up, as in "2 mistakes; 1 leaked block (24 bytes)".
func (r *Report) Verdict() string {
	var parts []string
	if len(r.Mistakes) > 0 {
		parts = append(parts, plural(uint64(len(r.Mistakes))+r.Dropped, "mistake"))
	}
	if blocks, bytes := total(r.Groups); blocks > 0 {
		parts = append(parts, plural(blocks, "leaked block")+" ("+plural(bytes, "byte")+")")
	}
	if parts == nil {
		return "no findings"
	}
	return strings.Join(parts, "; ")
}

func total(groups []LeakGroup) (blocks, bytes uint64) {
	for _, g := range groups {
		blocks, bytes = blocks+g.Blocks, bytes+g.Bytes
	}
	return blocks, bytes
}
