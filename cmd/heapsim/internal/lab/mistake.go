package lab

import (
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

	allocator *Allocator
	trace     string // "" once it is shrunk
	run       *run
}

// explain describes a failed run, and shrinks it unless its like has been.
func (a *Allocator) explain(t *Trace, r *run) *Mistake {
	if r.Verdict == hung {
		a.patience = min(a.patience, time.Duration(r.patienceAfter(shortPatience)))
	}
	m := a.describe(t.Name, r).locate()
	for _, earlier := range a.mistakes {
		if a.symptomOf(earlier.run) == a.symptomOf(r) && (r.Verdict != changed || earlier.At.Top().Function == m.At.Top().Function) {
			m.Like, m.Shrunk = earlier, earlier.Shrunk
			return m
		}
	}
	a.mistakes = append(a.mistakes, m)
	m.Shrunk = a.describe("", a.shrink(r)).locate()
	m.Shrunk.Printed = a.printed(m.Shrunk.run)
	return m
}

// locate gives a mistake its site: the student's lines, and then the trace's.
func (m *Mistake) locate() *Mistake {
	blamed := m.run
	if blamed.Verdict == changed || blamed.Verdict == lost {
		blamed = m.catchWriter()
	}
	if blamed != nil {
		m.At = m.allocator.siteOf(blamed)
	}
	m.At = append(m.At, m.siteAt(m.TraceLine)...)
	return m
}

// catchWriter returns a run that stops where a byte is spoiled. Realloc may have
// done that in the new block after copying it, or in the old one before. If it
// simply did not copy the byte, no line is to blame, and the result is nil.
func (m *Mistake) catchWriter() *run {
	j := m.run.job
	j.Watch, j.WatchValue, j.SweepEvery = uint64(m.Addr), m.run.Damage.Expected, 0
	watched := m.allocator.run(j)
	if watched.Verdict == lost && m.run.Code != 0 {
		j.Watch = uint64(m.Other.Addr) + m.run.Damage.Offset
		if watched = m.allocator.run(j); watched.Code != m.run.Damage.Found {
			return nil
		}
	}
	if watched.Verdict != changed {
		return nil
	}
	return watched
}

func (m *Mistake) siteAt(line int) tracker.Site {
	if m.trace == "" || line == 0 {
		return nil
	}
	return tracker.Site{{File: m.trace, Line: line}}
}

var blockTypes = [...]tracker.Type{trace.Calloc: tracker.Calloc, trace.Realloc: tracker.Realloc}

// lastBlocks returns the block that the last call was given and the one that it
// made, and by number all that were live before it.
func (m *Mistake) lastBlocks() (given, made tracker.Block, live map[int]tracker.Block) {
	live = map[int]tracker.Block{}
	for i, c := range m.run.calls {
		var isResized bool
		given, isResized = live[c.Block]
		made = given
		made.Addr, made.Size = heap.Addr(m.run.placed[i+1].Addr), c.Size
		switch {
		case c.frees():
			made = tracker.Block{}
		case isResized:
			made.ResizedAt = m.siteAt(c.Line)
		default:
			made.ID, made.Type, made.AllocatedAt = uint64(c.Block), blockTypes[c.Op], m.siteAt(c.Line)
		}
		if isLast := i+1 == len(m.run.calls); !isLast && c.frees() {
			delete(live, c.Block)
		} else if !isLast {
			live[c.Block] = made
		}
	}
	return given, made, live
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
func (a *Allocator) printed(r *run) []string {
	j := r.job
	j.Listen, j.Patience = 1, r.patienceAfter(shortPatience)
	lines := strings.Split(strings.ReplaceAll(string(a.run(j).output), "\t", " "), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
}
