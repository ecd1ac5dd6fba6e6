// Package event is how an allocator reports what it does, as it does it.
// Narration, pictures and the web page are all made from these events, so none
// of them works out again what the allocator would have done.
//
// An event is of one of two sorts:
//
//   - A [Fact] is something that happens in any allocator: a word is written,
//     a chunk is split, the heap grows. They are all in this package, and they
//     are enough to keep a picture of any heap.
//   - A [Decision] says why, in one allocator's terms. dlmalloc's are in
//     packages heap/decision and bins, and the textbook's in heap/textbook.
//
// An event that reports a change comes after the writes that made it. A call
// that is made of other calls, such as a realloc that moves, has theirs too.
package event

import "github.com/heapsim/heapsim/chunk"

// Event is a struct that embeds [Fact] or [Decision].
type Event interface{ isEvent() }

// Fact marks an event that any allocator may emit.
type Fact struct{}

// Decision marks an event that belongs to one allocator.
type Decision struct{}

func (Fact) isEvent()     {}
func (Decision) isEvent() {}

// Observer receives events as they happen. The heap is in mid-call then, so
// an observer must not use it.
type Observer func(Event)

// Stream carries one allocator's events to its observer, if it has one. A nil
// *Stream has none.
type Stream struct{ observer Observer }

// Observe sends all later events to observer, with a [Wrote] for each word that
// is set in mem. A nil observer turns them off.
func (s *Stream) Observe(mem *chunk.Memory, observer Observer) {
	s.observer = observer
	if observer == nil {
		mem.OnSet(nil)
		return
	}
	mem.OnSet(func(c chunk.Chunk, f chunk.Field, value uint64) {
		observer(Wrote{Chunk: c, Field: f, Addr: mem.FieldAddr(c, f), Old: mem.Get(c, f), New: value})
	})
}

// Observed reports whether anyone receives events. An event of more than four
// fields is built even for nobody, so a hot path asks this first.
func (s *Stream) Observed() bool { return s != nil && s.observer != nil }

// Emit sends an event. It is generic so that the event becomes an interface
// value, which allocates, only when there is an observer.
func Emit[E Event](s *Stream, event E) {
	if s != nil && s.observer != nil {
		send(s.observer, event)
	}
}

// send calls a parameter, which Go's inliner counts as cheap. Calling the field
// directly would make Emit too costly to inline.
func send(observer Observer, event Event) { observer(event) }
