package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// A Mistake is the first thing that went wrong in a run.
type Mistake struct {
	tracker.Finding
	Other     tracker.Block // the second block concerned, if there is one
	TraceLine int           // 0 for the allocator's start
	Shrunk    *Mistake      // the same in as few calls as were found
	Like      *Mistake      // an earlier trace's, which this one repeats
	Printed   []string      // by the allocator in the last call, once it is shrunk

	trace string // "" once it is shrunk
	run   *run
}

// explain describes a failed run, and shrinks it unless its like has been.
func (a *Allocator) explain(ctx context.Context, t *Trace, r *run) (*Mistake, error) {
	if r.Verdict == hung {
		a.patience = min(a.patience, time.Duration(r.patienceAfter(shortPatience)))
	}
	m, err := a.describe(ctx, t.Name, r)
	if err != nil {
		return nil, err
	}
	for _, earlier := range a.mistakes {
		if a.symptomOf(earlier.run) == a.symptomOf(r) && (r.Verdict != changed || earlier.At.Top().Function == m.At.Top().Function) {
			m.Like, m.Shrunk = earlier, earlier.Shrunk
			return m, nil
		}
	}
	a.mistakes = append(a.mistakes, m)
	if r, err = a.shrink(ctx, r); err == nil {
		m.Shrunk, err = a.describe(ctx, "", r)
	}
	if err == nil {
		m.Shrunk.Printed, err = a.printed(ctx, r)
	}
	return m, err
}

// describe words a failed run. To find who changed a payload, it runs it again.
func (a *Allocator) describe(ctx context.Context, traceName string, r *run) (*Mistake, error) {
	m := &Mistake{TraceLine: r.line(), trace: traceName, run: r}
	d := describer{a, m, r}
	d.describe()
	site, err := a.siteOf(r), error(nil)
	if r.Verdict == changed || r.Verdict == lost {
		site, err = a.findWriter(ctx, m)
	}
	m.At = slices.Concat(site, m.siteAt(m.TraceLine))
	return m, err
}

// findWriter returns the line that spoiled a byte. Realloc may have done that
// in the new block after copying it, or in the old one before. If it simply did
// not copy the byte, no line is to blame.
func (a *Allocator) findWriter(ctx context.Context, m *Mistake) (tracker.Site, error) {
	j := m.run.job
	j.Watch, j.WatchValue, j.SweepEvery = uint64(m.Addr), m.run.Damage.Expected, 0
	watched, err := a.run(ctx, j)
	if err == nil && watched.Verdict == lost && m.run.Code != 0 {
		j.Watch = uint64(m.Other.Addr) + m.run.Damage.Offset
		if watched, err = a.run(ctx, j); err == nil && watched.Code != m.run.Damage.Found {
			return nil, nil
		}
	}
	if err != nil || watched.Verdict != changed {
		return nil, err
	}
	return a.siteOf(watched), nil
}

func (m *Mistake) siteAt(line int) tracker.Site {
	if m.trace == "" || line == 0 {
		return nil
	}
	return tracker.Site{{File: m.trace, Line: line}}
}

// blocksBefore returns the live blocks after so many calls, by number.
func (m *Mistake) blocksBefore(calls int) map[int]tracker.Block {
	type history struct{ first, last int }
	live := map[int]history{}
	for i, c := range m.run.calls[:calls] {
		if h, ok := live[c.Block]; c.frees() {
			delete(live, c.Block)
		} else if ok {
			live[c.Block] = history{h.first, i}
		} else {
			live[c.Block] = history{i, i}
		}
	}
	blocks := make(map[int]tracker.Block, len(live))
	for number, h := range live {
		first, last := m.run.calls[h.first], m.run.calls[h.last]
		b := tracker.Block{ID: uint64(number), Addr: heap.Addr(m.run.placed[h.last+1].Addr), Size: last.Size, AllocatedAt: m.siteAt(first.Line)}
		b.Type = map[trace.Op]tracker.Type{trace.Calloc: tracker.Calloc, trace.Realloc: tracker.Realloc}[first.Op]
		if h.last != h.first {
			b.ResizedAt = m.siteAt(last.Line)
		}
		blocks[number] = b
	}
	return blocks
}

// callText returns a call as C, with a name for its pointer.
func (a *Allocator) callText(c Call, pointer string) string {
	if c.Block == 0 || c.IsFirst {
		pointer = "NULL"
	}
	switch c.Op {
	case trace.Malloc:
		return fmt.Sprintf("%s(%d)", a.name("malloc"), c.Size)
	case trace.Calloc:
		return fmt.Sprintf("%s(%d, %d)", a.name("calloc"), c.Count, c.Size/c.Count)
	case trace.Realloc:
		return fmt.Sprintf("%s(%s, %d)", a.name("realloc"), pointer, c.Size)
	case trace.Free:
		return fmt.Sprintf("%s(%s)", a.name("free"), pointer)
	}
	return a.name("init")
}

// printed returns what the allocator prints during a run's last call.
func (a *Allocator) printed(ctx context.Context, r *run) ([]string, error) {
	j := r.job
	j.Listen, j.Patience = 1, r.patienceAfter(shortPatience)
	heard, err := a.run(ctx, j)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.ReplaceAll(string(heard.output), "\t", " "), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }), nil
}
