package explain

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/heap/textbook"
)

// What is said alike of every allocator.

// tellFact makes a plain sentence of an event that needs no decision to explain it.
func (t *story) tellFact(ev event.Event) {
	switch e := ev.(type) {
	case event.Requested:
		t.say("%s", t.request(e))
	case event.Failed:
		t.failed(e)
	case event.SystemCall:
		t.systemCall(e)
	case event.Grew:
		t.say("the heap now has %s", words.Count(e.Size, "byte"))
	case event.Freeing:
		t.say("free %s", t.span(e.Span))
	case event.Split:
		t.say("split %s into %d and %d", t.span(e.Whole), e.Low, e.Whole.Size-e.Low)
	case event.Merged:
		t.say("coalesce: %s", t.sum(e))
	case event.Listed:
		t.say("insert %s into %s", t.span(e.Span), t.listName(e.List))
	case event.Unlisted:
		t.say("remove %s from %s", t.span(e.Span), t.listName(e.List))
	case event.Wrote:
		t.say("write %#x to the word at %v, which held %#x", e.New, e.Addr, e.Old)
	case event.Marked:
		if e.State == chunk.Opaque {
			t.say("%s holds no payload", t.span(e.Span))
		} else {
			t.say("%s is now %s", t.span(e.Span), t.terms.State(e.State))
		}
	case SelfTold:
		t.say("%s", e.Sentence())
	case event.Copied:
		t.say("copy %d bytes from %v to %v, then free the old %s", e.Size, e.From, e.To, t.terms.Chunk)
	case event.Zeroed:
		t.say("set the %d bytes at %v to zero", e.Size, e.Addr)
	default:
		t.say("unexplained: %T %+v", ev, ev)
	}
}

func (t *story) listName(list int) string { return t.machine.Heap.Describe().Lists[list].Name }

func (t *story) sum(e event.Merged) string {
	t.concerns(e.Low, e.High)
	return fmt.Sprintf("%d + %d = %d bytes at %v", e.Low.Size, e.High.Size, e.Low.Size+e.High.Size, e.Low.Chunk)
}

// request starts a search, and words the size that it is for.
func (t *story) request(e event.Requested) string {
	known := t.need != 0
	if t.need = e.Need; known {
		return "look for " + t.chunkOf(e.Need)
	}
	return t.sizing(e.Bytes, e.Need)
}

// sizing shows how the bytes asked of the allocator came to a chunk size.
func (t *story) sizing(bytes, need uint64) string {
	var sum string
	if tags := t.terms.Head + either(t.layout.Footers, " and footer", ""); t.guard == 0 {
		sum = fmt.Sprintf("%d + %d for the %s", bytes, t.layout.Overhead, tags)
	} else {
		sum = fmt.Sprintf("%d + %d (guard) + %d (%s)", bytes-t.guard, t.guard, t.layout.Overhead, tags)
	}
	switch added := need - bytes - t.layout.Overhead; {
	case added == 0:
		return fmt.Sprintf("%s makes %s", sum, t.chunkOf(need))
	case added >= t.layout.Align:
		return fmt.Sprintf("%s is raised to the %s, %d bytes", sum, t.terms.Smallest, need)
	}
	return fmt.Sprintf("%s rounds up to %s", sum, t.chunkOf(need))
}

// chunkOf returns "a 24-byte chunk" or "an 80-byte chunk".
func (t *story) chunkOf(size uint64) string {
	spokenFirst := size
	for spokenFirst >= 1000 {
		spokenFirst /= 1000
	}
	vowel := strconv.FormatUint(size, 10)[0] == '8' || spokenFirst == 11 || spokenFirst == 18
	return fmt.Sprintf("%s %d-byte %s", either(vowel, "an", "a"), size, t.terms.Chunk)
}

// label returns the program's name for a live chunk, or "".
func (t *story) label(c chunk.Chunk) string {
	p := t.layout.Payload(c)
	if p == t.step.Result.Ptr.Addr() { // its variable has yet to be set
		return t.step.Target
	}
	return t.machine.Label(p)
}

// nameOf words a live chunk, as "b at 0x10018" if the block has a name.
func (t *story) nameOf(c chunk.Chunk) string {
	if name := t.label(c); name != "" {
		return name + " at " + c.String()
	}
	return c.String()
}

// failed ends a search. Only the tracker goes on after that, to try again.
func (t *story) failed(e event.Failed) {
	if errors.Is(e.Cause, heap.ErrOverflow) {
		t.say("with its padding the size would not fit in %d bits, so the call fails at once", 8*t.layout.Word)
	} else {
		t.say("there is nowhere left to look: out of memory")
	}
	if t.gaveUp = t.read == len(t.step.Events); comes[event.Freeing](t) {
		t.say("the tracker empties its quarantine, and then tries again")
		t.emptying = true
	} else if !t.gaveUp {
		t.say("the tracker tries again, and this time lets the allocator have the old %s", t.terms.Chunk)
	}
}

// leavingQuarantine introduces a free that the program did not ask for now. It
// reports whether it has summed up that free, and those after it.
func (t *story) leavingQuarantine(e event.Freeing) (summedUp bool) {
	if t.machine.Settings.Quarantine == 0 || t.step.Call.Ptr.Addr() == t.layout.Payload(e.Chunk) {
		return false
	}
	t.concerns(e.Span)
	if t.manyMore(is[event.Freeing], t.terms.Chunk+"s leave the quarantine, and are freed in turn") {
		return true
	}
	if !t.emptying {
		t.say("the quarantine is full, so its oldest %s goes to the allocator", t.terms.Chunk)
	}
	return false
}

// longEnough is how many sentences a narration has before repeats are summed up.
const longEnough = 24

// manyMore sums up a run of episodes like the one whose first event has just
// been read, if the narration is long already. The run ends with the call, or
// where that starts anew.
func (t *story) manyMore(startsEpisode func(event.Event) bool, what string) bool {
	if len(t.sentences) < longEnough {
		return false
	}
	rest, episodes := t.step.Events[t.read:], 1
	if end := slices.IndexFunc(rest, startsAttempt); end >= 0 {
		rest = rest[:end]
	}
	for _, ev := range rest {
		if startsEpisode(ev) {
			episodes++
		}
	}
	if episodes > 1 {
		t.read += len(rest)
		t.say("%s more %s", words.Comma(episodes), what)
	}
	return episodes > 1
}

func startsAttempt(ev event.Event) bool {
	switch ev.(type) {
	case event.Requested, decision.Resizing, decision.Aligning, decision.Carving, textbook.Aligning:
		return true
	}
	return false
}

func (t *story) systemCall(e event.SystemCall) {
	end := e.Addr + heap.Addr(e.Size)
	switch {
	case e.Addr == 0:
		t.systemCallFailed(e)
	case e.Call == event.Sbrk && t.step.Op == machine.Sbrk:
		t.say("the break moves from %v to %v, and the allocator is not told", e.Addr, end)
	case e.Call == event.Sbrk:
		t.say("sbrk(%d) moves the break from %v to %v", e.Size, e.Addr, end)
	case e.Call == event.SbrkDown:
		t.say("sbrk(-%d) moves the break down to %v", e.Size, e.Addr)
	case e.Call == event.Mmap:
		t.say("mmap(%d) gives the pages from %v to %v", e.Size, e.Addr, end)
	case e.Call == event.Munmap:
		t.say("munmap gives the %d bytes at %v back to the system", e.Size, e.Addr)
	case e.Addr == e.OldAddr:
		t.say("mremap resizes the mapping in place, from %d bytes to %d", e.OldSize, e.Size)
	default:
		t.say("the pages above are not free, so mremap moves the mapping to %v, with %d bytes", e.Addr, e.Size)
	}
}

func (t *story) systemCallFailed(e event.SystemCall) {
	options, why := t.machine.Settings.Heap, ""
	if options.Limit != 0 {
		why = fmt.Sprintf(": the system cannot supply that within its limit of %d bytes", options.Limit)
	} else if e.Call == event.Mmap {
		why = ": no run of free pages is that long"
	}
	switch {
	case e.Call == event.Mremap:
		t.say("mremap to %d bytes fails, so the block must move", e.Size)
	case e.Call == event.Mmap:
		t.say("mmap(%d) fails%s", e.Size, why)
	case t.step.Op == machine.Sbrk:
		t.say("there is no room to move the break up by %d bytes%s", e.Size, why)
	case t.terms.Segments && !options.NoMmap:
		t.say("sbrk(%d) fails%s; from now on the heap grows by mmap alone", e.Size, why)
	case t.terms.Segments && comes[event.SystemCall](t):
		t.say("sbrk(%d) fails%s; with no mmap, sbrk is asked next for a whole segment", e.Size, why)
	default:
		t.say("sbrk(%d) fails%s", e.Size, why)
	}
}
