package lab

import (
	"path/filepath"
	"slices"

	"github.com/heapsim/heapsim/tracker"
)

// siteOf returns where in the student's source a run stopped, if it knows.
func (a *Allocator) siteOf(r *run) tracker.Site {
	if r.Verdict < signalled && r.Watch == 0 { // any stacks are the timer's
		return nil
	}
	var samples []tracker.Site
	for _, stack := range r.Stacks[:min(r.StackCount, uint64(len(r.Stacks)))] {
		if site := a.resolve(r.program, stack[:]); len(site) > 0 {
			samples = append(samples, site)
		}
	}
	return sharedSite(samples)
}

// resolve keeps the frames that have a line, which only the student's do. A
// function that calls itself is shown once.
func (a *Allocator) resolve(program string, stack []uint64) (site tracker.Site) {
	for _, address := range stack {
		if address == 0 || address >= lowBase {
			continue
		}
		for _, f := range a.resolver.ResolveAddress(program, address) {
			if f.Line == 0 || f.InRuntime() {
				continue
			}
			if filepath.Base(f.File) == filepath.Base(a.file) {
				f.File = a.file
			}
			site = append(site, tracker.Frame{File: f.File, Line: f.Line, Function: f.Function})
		}
	}
	return slices.Compact(site)
}

// sharedSite finds an endless loop from stacks taken while it ran. It is in the
// innermost function that they all have, and starts at the first line seen there.
func sharedSite(samples []tracker.Site) (site tracker.Site) {
	for depth := 1; len(samples) > 0; depth++ {
		var frames []tracker.Frame
		for _, sample := range samples {
			if depth > len(sample) || len(frames) > 0 && sample[len(sample)-depth].Function != frames[0].Function {
				return site
			}
			frames = append(frames, sample[len(sample)-depth])
		}
		first := slices.MinFunc(frames, func(a, b tracker.Frame) int { return a.Line - b.Line })
		if site = slices.Insert(site, 0, first); len(slices.Compact(frames)) > 1 {
			break
		}
	}
	return site
}

// where returns the end of a note that names the line at which a run stopped.
func (a *Allocator) where(r *run) string {
	if site := a.siteOf(r); len(site) > 0 {
		return " (" + site[0].String() + ")"
	}
	return ""
}
