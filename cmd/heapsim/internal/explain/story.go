package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// story is a narration under way: a cursor in the events of one step, and
// what earlier events of that step have said.
type story struct {
	*Narrator
	step  *machine.Step
	read  int // events before this have been looked at
	told  int // events before this belong to a sentence
	about []chunk.Span

	need        uint64 // the chunk size being looked for
	gaveUp      bool   // the request will get none
	emptying    bool   // the quarantine is giving way, for another try
	quarantined bool   // the freed block is being held back
	interim     bool   // its chunk will be cut up further, by memalign or the independent calls
	mapped      bool   // it got a direct mapping
}

// tellAll has tell make sentences, from each event that none has used up.
func (t *story) tellAll(tell func(event.Event)) {
	for ev := t.next(); ev != nil; ev = t.next() {
		t.emptying = t.emptying && !startsAttempt(ev)
		tell(ev)
	}
}

// is reports whether an event is an E.
func is[E any](ev event.Event) bool {
	_, ok := ev.(E)
	return ok
}

// next moves past the next event that is no write, and returns it or nil.
func (t *story) next() event.Event {
	for t.read < len(t.step.Events) {
		ev := t.step.Events[t.read]
		t.read++
		if _, isWrite := ev.(event.Wrote); !isWrite {
			return ev
		}
	}
	return nil
}

// peek returns the next event if it is an E, and stays where it is.
func peek[E any](t *story) (E, bool) {
	read := t.read
	ev, ok := t.next().(E)
	t.read = read
	return ev, ok
}

// comes reports whether the next event is an E.
func comes[E any](t *story) bool {
	_, ok := peek[E](t)
	return ok
}

// accept moves past the next event if it is an E.
func accept[E any](t *story) (E, bool) {
	ev, ok := peek[E](t)
	if ok {
		t.next()
	}
	return ev, ok
}

// acceptMark moves past the next event if it marks a chunk with this state.
func (t *story) acceptMark(state heap.State) (chunk.Span, bool) {
	if marked, ok := peek[event.Marked](t); ok && marked.State == state {
		t.next()
		t.concerns(marked.Span)
		return marked.Span, true
	}
	return chunk.Span{}, false
}

// ahead returns the first E among the events still to come.
func ahead[E any](t *story) (found E, ok bool) {
	for _, ev := range t.step.Events[t.read:] {
		if found, ok = ev.(E); ok {
			break
		}
	}
	return found, ok
}

// concerns notes chunks that the next sentence is about.
func (t *story) concerns(spans ...chunk.Span) {
	for _, s := range spans {
		if s.Size != 0 && !slices.Contains(t.about, s) {
			t.about = append(t.about, s)
		}
	}
}

// span words a chunk for the next sentence, as "0x10000 (24 bytes)".
func (t *story) span(s chunk.Span) string {
	t.concerns(s)
	return s.Chunk.String() + " (" + strconv.FormatUint(s.Size, 10) + " bytes)"
}

// say ends a sentence, which tells of all the events read since the last one.
func (t *story) say(format string, args ...any) {
	sentence := Sentence{Text: words.Plain(fmt.Sprintf(format, args...)), From: t.told, To: t.read, Chunks: t.about}
	if !t.OmitWords {
		sentence.Words, sentence.MoreWords = t.wordsIn(t.step.Events[t.told:t.read])
	}
	t.sentences = append(t.sentences, sentence)
	t.told, t.about = t.read, nil
}

// either picks one of two phrases for a sentence.
func either(condition bool, ifSo, otherwise string) string {
	if condition {
		return ifSo
	}
	return otherwise
}

// recipient is who the chunk being cut is for.
func (t *story) recipient() string {
	if t.interim {
		return "the request"
	}
	return cmp.Or(t.step.Target, "the request")
}
