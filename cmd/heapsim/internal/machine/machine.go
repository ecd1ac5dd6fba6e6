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

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// Machine is one heap and its tracker.
type Machine struct {
	Blocks
	Heap heap.Allocator
	// Dlmalloc is Heap, or nil if that is another allocator.
	Dlmalloc *heap.Heap
	// Tracker keeps the sites and the findings. On a raw machine that is all it
	// does, and it knows of no blocks.
	Tracker *tracker.Tracker
	// Settings have the defaults filled in.
	Settings Settings
	// Name, if set, gives the program's name for the block that starts at p.
	Name func(p tracker.Ptr) string
	// Eventless leaves the allocator's events out of the steps, which spares it
	// the time that they take.
	Eventless bool
	// OnClose, if set, has a last look at the heap.
	OnClose func()

	file     string
	memory   memory
	raw      raw
	call     *Call // the latest
	changes  uint64
	strays   uint64
	watchers []func(*Step)
	step     Step
}

// Step is a call and all that came of it. It is only valid while a watcher
// has it.
type Step struct {
	Call
	Result
	Events   []event.Event
	Findings []tracker.Finding
}

// New returns a machine for the calls in file. Close it when done.
func New(file string, settings Settings) (*Machine, error) {
	settings, err := settings.withDefaults()
	if err != nil {
		return nil, err
	}
	var allocator heap.Allocator
	if settings.IsTextbook() {
		allocator, err = textbook.New(settings.Textbook)
	} else {
		allocator, err = heap.New(settings.Heap)
	}
	if errors.Is(err, syscall.ENOMEM) {
		return nil, fmt.Errorf("%w; choose a smaller --arena", err)
	} else if err != nil {
		return nil, err
	}
	return Around(file, allocator, settings)
}

// Around returns a machine on an allocator that is made already, and closes that
// with itself. Of the settings, it uses only Raw and the tracker's.
func Around(file string, allocator heap.Allocator, settings Settings) (*Machine, error) {
	m := &Machine{Heap: allocator, Settings: settings, file: file, call: new(Call)}
	m.Dlmalloc, _ = allocator.(*heap.Heap)
	options := settings.Options
	options.Allocator, options.File, options.SingleGoroutine = allocator, file, true
	options.Locate = func() tracker.SiteID { return m.call.Site }
	options.Name = m.nameOf
	options.OnFinding = func(f tracker.Finding) {
		if m.Watched() {
			m.step.Findings = append(m.step.Findings, f)
		}
	}
	m.raw.Machine = m // peek and poke are raw on any machine
	checked := &tracked{machine: m}
	m.memory = checked
	if settings.Raw {
		m.memory, options.Guard = &m.raw, tracker.NoGuard
	}
	var err error
	if m.Tracker, err = tracker.New(options); err != nil {
		return nil, errors.Join(err, allocator.Close())
	}
	m.Blocks, checked.Tracker = m.memory, m.Tracker
	return m, nil
}

// Clone returns the machine of a child after a fork. Memory must hold a copy of
// the arena already, or be nil for a new copy. The child has the blocks and the
// sites, but no findings and no watchers.
func (m *Machine) Clone(memory []byte) (*Machine, error) {
	allocator, err := m.Heap.Clone(memory)
	if err != nil {
		return nil, err
	}
	child, err := Around(m.file, allocator, m.Settings)
	if err == nil {
		child.Tracker.Inherit(m.Tracker)
		child.raw.stats, child.raw.attempts = m.raw.stats, m.raw.attempts
	}
	return child, err
}

// Close gives the arena back, and neither reads nor writes it. Take the report first.
func (m *Machine) Close() error {
	if last := m.OnClose; last != nil {
		m.OnClose = nil
		last()
	}
	return m.Heap.Close()
}

// File returns the script or the trace that the calls come from.
func (m *Machine) File() string { return m.file }

// Changes counts the calls so far. While it stands still, so does the heap.
func (m *Machine) Changes() uint64 { return m.changes }

// strayed reports whether a write may have gone outside a live block.
func (m *Machine) strayed(write *Call, result *Result) bool {
	if write.Op != Poke && len(m.Settings.Ignore) == 0 {
		return result.Err != nil // the tracker has checked it
	}
	addr := write.Ptr.Addr()
	start := m.Tracker.StartBelow(addr)
	block, live := m.Tracker.StatusAt(start)
	offset, size := uint64(addr-start), max(write.Size, uint64(len(write.Data)))
	return !live || offset > block.Size || size > block.Size-offset
}

// Watch has watcher called after every call. It may look at the heap and the
// tracker. An unwatched machine emits no events, and is many times faster.
func (m *Machine) Watch(watcher func(*Step)) { m.watchers = append(m.watchers, watcher) }

// Watched reports whether there is a watcher.
func (m *Machine) Watched() bool { return len(m.watchers) > 0 }

// Do makes a call. The error is for a run that cannot go on, a [*Stop], or
// a call that this allocator or this host cannot make. A failed allocation or a
// mistake is no such error.
func (m *Machine) Do(call *Call, result *Result) error {
	m.call = call
	m.changes++
	if m.Watched() {
		m.step.Events, m.step.Findings = m.step.Events[:0], m.step.Findings[:0]
		if !m.Eventless {
			m.Heap.Observe(func(ev event.Event) { m.step.Events = append(m.step.Events, ev) })
		}
	}
	m.dispatch(call, result)
	if call.Op.Stores() && m.strayed(call, result) {
		m.strays++
	}
	if m.Watched() {
		m.step.Call, m.step.Result = *call, *result
		for _, watcher := range m.watchers {
			watcher(&m.step)
		}
	}
	if result.Err == nil {
		return nil
	}
	return m.memory.stopFor(call, result.Err)
}

// Note adds a finding that came of no call, such as a program's crash.
func (m *Machine) Note(site tracker.SiteID, kind tracker.Kind, addr heap.Addr, message string) {
	m.call = &Call{Site: site}
	m.Tracker.Note(kind, addr, message)
}

func (m *Machine) nameOf(p tracker.Ptr) string {
	if m.Name == nil {
		return ""
	}
	return m.Name(p)
}

// Reset empties the heap, and forgets every block, finding and statistic.
// Sites and watchers stay.
func (m *Machine) Reset() {
	m.Tracker.Reset()
	m.changes++
	m.raw = raw{Machine: m}
}
