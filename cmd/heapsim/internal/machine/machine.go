// Package machine is what scripts and traces run on: a heap, with or without
// the tracker, behind one kind of call.
//
// A script or a trace makes each [Call] through [Machine.Do]. Whatever
// explains, draws or measures a run watches the [Step] that each call leaves,
// with the allocator's own events in it, and so works for both.
package machine

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// Machine is one heap and its tracker.
type Machine struct {
	Heap *heap.Heap
	// Tracker keeps the sites and the findings. On a raw machine that is all it
	// does, and it knows of no blocks.
	Tracker  *tracker.Tracker
	Settings Settings
	// Name, if set, gives the program's name for the block that starts at p.
	Name func(p tracker.Ptr) string

	site     tracker.SiteID
	changes  uint64
	watchers []func(*Step)
	step     Step
	rawStats tracker.Stats
}

// Step is a call and all that came of it. It is only valid while a watcher
// has it.
type Step struct {
	Call
	Result
	Events   []chunk.Event
	Findings []tracker.Finding
}

// New returns a machine for the calls in file. Close it when done.
func New(file string, settings Settings) (*Machine, error) {
	m := &Machine{Settings: settings}
	options := settings.Options
	options.File, options.SingleGoroutine = file, true
	options.Locate = func() tracker.SiteID { return m.site }
	options.Name = m.nameOf
	options.OnFinding = func(f tracker.Finding) {
		if m.Watched() {
			m.step.Findings = append(m.step.Findings, f)
		}
	}
	if settings.Raw {
		options.Guard = tracker.NoGuard
	}
	var err error
	if m.Tracker, err = tracker.New(options); errors.Is(err, syscall.ENOMEM) {
		return nil, fmt.Errorf("%w; choose a smaller --arena", err)
	} else if err != nil {
		return nil, err
	}
	m.Heap = m.Tracker.Heap()
	return m, nil
}

// Close gives the arena back. Take the report first.
func (m *Machine) Close() error {
	m.Reset() // or the tracker would check the whole heap once more, for nobody
	return m.Tracker.Close()
}

// Changes counts the calls so far. While it stands still, so does the heap.
func (m *Machine) Changes() uint64 { return m.changes }

// Watch has watcher called after every call. It may look at the heap and the
// tracker. An unwatched machine emits no events, and is many times faster.
func (m *Machine) Watch(watcher func(*Step)) { m.watchers = append(m.watchers, watcher) }

// Watched reports whether there is a watcher.
func (m *Machine) Watched() bool { return len(m.watchers) > 0 }

// Do makes a call. The error is for a run that cannot go on, because the heap
// is too damaged or the tracker was told to stop here. A failed allocation or
// a mistake is no such error.
func (m *Machine) Do(call *Call, result *Result) error {
	m.site = call.Site
	m.changes++
	if m.Watched() {
		m.step.Events, m.step.Findings = m.step.Events[:0], m.step.Findings[:0]
		m.Heap.Observe(func(event chunk.Event) { m.step.Events = append(m.step.Events, event) })
	}
	if m.Settings.Raw {
		m.doRaw(call, result)
	} else {
		m.doTracked(call, result)
	}
	if m.Watched() {
		m.step.Call, m.step.Result = *call, *result
		for _, watcher := range m.watchers {
			watcher(&m.step)
		}
	}
	if result.Err == nil || m.Settings.Raw && call.Op == Realloc { // which is refused, like a bad free
		return nil
	}
	return stopFor(call, result.Err)
}

// Stop is the error of a run that cannot go on. It is a result, not bad input.
type Stop struct{ Cause error }

func (s *Stop) Error() string {
	if errors.Is(s.Cause, tracker.ErrStopped) {
		return fmt.Sprintf("%v, as --stop-at asked", s.Cause)
	}
	return fmt.Sprintf("the heap is too damaged to go on: %v", s.Cause)
}

func stopFor(call *Call, err error) error {
	if errors.Is(err, tracker.ErrStopped) || call.Op.Allocates() && errors.Is(err, heap.ErrCorrupt) {
		return &Stop{err}
	}
	return nil
}

func (m *Machine) nameOf(p tracker.Ptr) string {
	if m.Name == nil {
		return ""
	}
	return m.Name(p)
}

// Label returns what to call the block whose payload starts at addr: its name,
// else its ID as "#3", else "".
func (m *Machine) Label(addr heap.Addr) string {
	if m.Settings.Raw {
		return m.nameOf(tracker.At(addr))
	}
	block, ok := m.Tracker.Lookup(tracker.At(addr))
	switch {
	case !ok || block.Addr != addr:
		return ""
	case block.Name != "":
		return block.Name
	}
	return fmt.Sprintf("#%d", block.ID)
}

// Stats returns the statistics so far. A raw machine has calls and footprint only.
func (m *Machine) Stats() tracker.Stats {
	if !m.Settings.Raw {
		return m.Tracker.Stats()
	}
	stats := m.rawStats
	stats.Footprint, stats.PeakFootprint = m.Heap.Footprint(), m.Heap.MaxFootprint()
	return stats
}

// Report ends a run. A raw machine checks nothing, and knows of no leaks.
func (m *Machine) Report(options tracker.ReportOptions) *tracker.Report {
	if m.Settings.Raw {
		return &tracker.Report{Mistakes: m.Tracker.Findings(), Stats: m.Stats()}
	}
	return m.Tracker.ReportWith(options)
}

// Reset empties the heap, and forgets every block, finding and statistic.
// Sites and watchers stay.
func (m *Machine) Reset() {
	m.Tracker.Reset()
	m.changes++
	m.rawStats = tracker.Stats{}
}
