package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// telling is a narration under way: a cursor in the events of one step, and
// what earlier events of that step have said.
type telling struct {
	*Narrator
	step      *machine.Step
	read      int // events before this have been looked at
	told      int // events before this belong to a sentence
	about     []chunk.Span
	sentences []Sentence

	need       uint64 // the chunk size being looked for
	cutFrom    string // "dv" or "top", if the chosen chunk is one of them
	served     bool   // the request has its chunk
	gaveUp     bool   // it never will
	interim    bool   // that chunk will be cut up further, by memalign or the independent calls
	carving    uint64 // how many elements an independent call makes
	mapped     bool   // the request got a direct mapping
	tookDV     bool   // dv has been merged into the chunk being freed
	nextIsLive bool   // the chunk after that one is
	trimming   bool   // top has been looked at, to trim it
}

// next moves past the next event that is no write, and returns it or nil.
func (t *telling) next() event.Event {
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
func peek[E any](t *telling) (E, bool) {
	read := t.read
	ev, ok := t.next().(E)
	t.read = read
	return ev, ok
}

// comes reports whether the next event is an E.
func comes[E any](t *telling) bool {
	_, ok := peek[E](t)
	return ok
}

// accept moves past the next event if it is an E.
func accept[E any](t *telling) (E, bool) {
	ev, ok := peek[E](t)
	if ok {
		t.next()
	}
	return ev, ok
}

// acceptMark moves past the next event if it marks a chunk with this state.
func (t *telling) acceptMark(state heap.State) (chunk.Span, bool) {
	if marked, ok := peek[event.Marked](t); ok && marked.State == state {
		t.next()
		t.concerns(marked.Span)
		return marked.Span, true
	}
	return chunk.Span{}, false
}

// ahead returns the first E among the events still to come.
func ahead[E any](t *telling) (found E, ok bool) {
	for _, ev := range t.step.Events[t.read:] {
		if found, ok = ev.(E); ok {
			break
		}
	}
	return found, ok
}

// concerns notes chunks that the next sentence is about.
func (t *telling) concerns(spans ...chunk.Span) {
	for _, s := range spans {
		if s.Size != 0 && !slices.Contains(t.about, s) {
			t.about = append(t.about, s)
		}
	}
}

// span words a chunk for the next sentence, as "0x10000 (24 bytes)".
func (t *telling) span(s chunk.Span) string {
	t.concerns(s)
	return fmt.Sprintf("%v (%d bytes)", s.Chunk, s.Size)
}

// say ends a sentence, which tells of all the events read since the last one.
func (t *telling) say(format string, args ...any) {
	sentence := Sentence{Text: plain(fmt.Sprintf(format, args...)), From: t.told, To: t.read, Chunks: t.about}
	sentence.Words, sentence.MoreWords = t.wordsIn(t.step.Events[t.told:t.read])
	t.sentences = append(t.sentences, sentence)
	t.told, t.about = t.read, nil
}

// recipient is who the chunk being cut is for.
func (t *telling) recipient() string {
	if t.interim {
		return "the request"
	}
	return cmp.Or(t.step.Target, "the request")
}

// tell makes the sentences that begin with an event. Those events that only
// ever follow another are accepted by the method for that one.
func (t *telling) tell(ev event.Event) {
	switch e := ev.(type) {
	case event.Requested:
		t.requested(e)
	case decision.Missed:
		t.missed(e)
	case decision.PreferredDV:
		t.preferredDV(e)
	case decision.Chose:
		t.chose(e)
	case event.Failed:
		t.failed(e)

	case bins.Searching:
		t.searching(e)
	case bins.Examined:
		t.examined(e)
	case bins.Stepped, event.Listed:
		t.filed(e)
	case event.Unlisted:
		t.removed(e)

	case event.Split:
		t.split(e)
	case event.Merged:
		t.merged(e)
	case event.Marked:
		t.marked(e)
	case decision.RetiredDV:
		t.acceptMark(heap.Binned)
		t.say("there is only one dv, so the old one, %s, goes to a bin", t.span(e.Span))

	case event.Freeing:
		t.freeing(e)
	case decision.GivingBack:
		t.say("give %s back, as free would", t.span(e.Span))
	case decision.FoundPrevious:
		t.foundPrevious(e)
	case decision.FoundNext:
		t.foundNext(e)

	case decision.Resizing:
		t.resizing(e)
	case event.Copied:
		t.say("copy %d bytes from %v to %v, then free the old chunk", e.Size, e.From, e.To)
	case event.Zeroed:
		t.say("set the %d bytes at %v to zero", e.Size, e.Addr)
	case decision.Aligning:
		t.aligning(e)
	case decision.Aligned:
		t.aligned(e)
	case decision.Carving:
		t.startCarving(e)
	default:
		t.tellOfSystem(ev)
	}
}
