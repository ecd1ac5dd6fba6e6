package chunk

// Event is one thing that the allocator decided or did: a [Wrote], or one of
// the event types of packages bins and heap. An event that reports a change
// comes after the writes that made it.
type Event any

// Observer receives events as they happen. The heap is in mid-call then, so
// an observer must not use it.
type Observer func(Event)

// Wrote is the event for one tag or link written.
type Wrote struct {
	Chunk    Chunk
	Field    Field
	Old, New uint64
}

// watcher holds writes back until the next event. That keeps the call to the
// observer out of Set, which can then be inlined.
type watcher struct {
	observer Observer
	writes   []Wrote
}

// Observe sends all later events to observer, or nowhere if it is nil.
func (m *Memory) Observe(observer Observer) {
	m.watching = nil
	if observer != nil {
		m.watching = &watcher{observer: observer}
	}
}

// Observed reports whether anyone receives events.
func (m *Memory) Observed() bool { return m.watching != nil }

// Emit sends an event to m's observer. It is generic so that the event is
// only boxed, and so allocated, when there is one.
func Emit[E any](m *Memory, event E) {
	if m.watching != nil {
		m.emit(event)
	}
}

func (m *Memory) emit(event Event) {
	m.flush()
	m.watching.observer(event)
}

func (m *Memory) flush() {
	if w := m.watching; w != nil {
		for _, write := range w.writes {
			w.observer(write)
		}
		w.writes = w.writes[:0]
	}
}
