package explain

import (
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// The story of an allocator that this package does not know, such as a student's.

// SelfTold is an event that has its own sentence. The writes and marks just
// before it belong to that sentence.
type SelfTold interface {
	event.Event
	Sentence() string
}

// changesShown is how many writes and marks in a row get a sentence each.
const changesShown = 64

// tellOther makes a sentence of each fact, since no decision sums them up.
func (t *story) tellOther() {
	for events := t.step.Events; t.read < len(events); {
		end := t.read
		for end < len(events) && (is[event.Wrote](events[end]) || is[event.Marked](events[end])) {
			end++
		}
		if end == len(events) || !is[SelfTold](events[end]) {
			t.tellChanges(end)
		}
		if end < len(events) {
			t.read = end + 1
			t.tellFact(events[end])
		}
	}
}

// tellChanges tells of the writes and marks that come before the event at end.
func (t *story) tellChanges(end int) {
	for _, ev := range t.step.Events[t.read:min(end, t.read+changesShown)] {
		t.read++
		t.tellFact(ev)
	}
	if more := end - t.read; more > 0 {
		t.read = end
		t.say("and %s", words.Count(more, "more change"))
	}
}
