package tracker

import (
	"iter"
	"strings"

	"github.com/heapsim/heapsim/heap"
)

// Report is the outcome of a run.
type Report struct {
	Mistakes []Finding   // every finding but the leaks, in order
	Dropped  uint64      // mistakes past [Options.MaxFindings]
	Leaks    []Block     // in ID order
	Groups   []LeakGroup // the same by site, the largest first
	Stats    Stats
	// StillAllocated has the text call the leaks that, for a run in which nothing
	// can tell whether they are lost.
	StillAllocated bool

	// The blocks that [ReportOptions.OnlyLost] has left out.
	ReachableBlocks, ReachableBytes uint64
}

// ReportOptions say which live blocks are leaks.
type ReportOptions struct {
	// Since leaves out the blocks that were live at a mark.
	Since Mark
	// Roots are the pointers that the program still holds. With them, each
	// leak gets its [Reach]. The iterator must not call the tracker.
	Roots iter.Seq[Ptr]
	// OnlyLost makes a block that the roots lead to no leak. It is only counted.
	OnlyLost bool
	// Exempt are blocks that are never leaks, and count as roots, such as the
	// buffers that a C library keeps to the end. It needs Roots.
	Exempt iter.Seq[Ptr]
	// Native is for a real program that has the arena mapped at Base. Its blocks
	// hold pointers of 8 bytes, each Base plus an address, and a root may point
	// into the middle of a block.
	Native bool
	Base   uint64
	// SkipZeros, if not nil, returns the first address from addr on whose page may
	// hold anything. To read an untouched page of shared memory would allocate it.
	SkipZeros func(addr heap.Addr) heap.Addr
	// LargestGroups, if not 0, is for a summary of millions of leaks: only so many
	// groups get their first block, and the blocks are not listed.
	LargestGroups int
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
		t.findLeaks(r, options)
	}
	return r
}

// Leaks returns the leaks of [Tracker.ReportWith] alone, and checks nothing.
func (t *Tracker) Leaks(options ReportOptions) *Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &Report{Stats: t.currentStats()}
	t.findLeaks(r, options)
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
		parts = append(parts, Count(uint64(len(r.Mistakes))+r.Dropped, "mistake"))
	}
	if blocks, bytes := total(r.Groups); blocks > 0 && r.StillAllocated {
		parts = append(parts, Count(blocks, "block")+" still allocated ("+Count(bytes, "byte")+")")
	} else if blocks > 0 {
		parts = append(parts, Count(blocks, "leaked block")+" ("+Count(bytes, "byte")+")")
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
