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

// Observe sends all later events to observer, or nowhere if it is nil.
func (m *Memory) Observe(observer Observer) {
	m.observer, m.quiet32, m.quiet64 = observer, nil, nil
	if observer == nil {
		m.quiet32, m.quiet64 = m.words32, m.words64
	}
}

// Observed reports whether anyone receives events. An event of more than four
// words is built even for nobody, so a hot path asks this first.
func (m *Memory) Observed() bool { return m.observer != nil }

// Emit sends an event to m's observer. It is generic so that the event is
// only boxed, and so allocated, when there is one.
func Emit[E any](m *Memory, event E) {
	if m.observer != nil {
		notify(m.observer, event)
	}
}

// notify is to Emit what aside is to Set.
func notify(observer Observer, event Event) { observer(event) }
