package explain

import (
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
)

// What is said alike of every allocator.

// sizing shows how the bytes asked of the allocator came to a chunk size.
func (t *story) sizing(bytes, need uint64) string {
	tags := "head"
	if t.layout.Footers {
		tags = "head and footer"
	}
	sum := fmt.Sprintf("%d + %d for the %s", bytes, t.layout.Overhead, tags)
	if t.guard != 0 {
		sum = fmt.Sprintf("%d + %d (guard) + %d (%s)", bytes-t.guard, t.guard, t.layout.Overhead, tags)
	}
	switch added := need - bytes - t.layout.Overhead; {
	case added == 0:
		return fmt.Sprintf("%s makes %s", sum, chunkOf(need))
	case added >= t.layout.Align:
		return fmt.Sprintf("%s is raised to the smallest chunk, %d bytes", sum, need)
	}
	return fmt.Sprintf("%s rounds up to %s", sum, chunkOf(need))
}

// chunkOf returns "a 24-byte chunk" or "an 80-byte chunk".
func chunkOf(size uint64) string {
	spokenFirst := size
	for spokenFirst >= 1000 {
		spokenFirst /= 1000
	}
	if fmt.Sprint(size)[0] == '8' || spokenFirst == 11 || spokenFirst == 18 {
		return fmt.Sprintf("an %d-byte chunk", size)
	}
	return fmt.Sprintf("a %d-byte chunk", size)
}

func (t *story) failed(e event.Failed) {
	t.gaveUp = true
	if errors.Is(e.Cause, heap.ErrOverflow) {
		t.say("with its padding the size would not fit in %d bits, so the call fails at once", 8*t.layout.Word)
	} else {
		t.say("there is nowhere left to look: out of memory")
	}
}

// nameOf words a live chunk, as "b at 0x10018" if the block has a name.
func (t *story) nameOf(c chunk.Chunk) string {
	p := t.layout.Payload(c)
	name := t.machine.Label(p)
	if p == t.step.Result.Ptr.Addr() { // its variable has yet to be set
		name = t.step.Target
	}
	if name == "" {
		return c.String()
	}
	return fmt.Sprintf("%s at %v", name, c)
}

func isFreeing(ev event.Event) bool {
	_, ok := ev.(event.Freeing)
	return ok
}

func (t *story) systemCall(e event.SystemCall) {
	end := e.Addr + heap.Addr(e.Size)
	switch failed := e.Addr == 0; {
	case e.Call == event.Sbrk && failed && t.step.Op == machine.Sbrk:
		t.say("there is no room to move the break up by %d bytes", e.Size)
	case e.Call == event.Sbrk && failed:
		t.say("sbrk(%d) fails; from now on the heap grows by mmap alone", e.Size)
	case e.Call == event.Sbrk && t.step.Op == machine.Sbrk:
		t.say("the break moves from %v to %v, and the allocator is not told", e.Addr, end)
	case e.Call == event.Sbrk:
		t.say("sbrk(%d) moves the break from %v to %v", e.Size, e.Addr, end)
	case e.Call == event.SbrkDown:
		t.say("sbrk(-%d) moves the break down to %v", e.Size, e.Addr)
	case e.Call == event.Mmap && failed:
		t.say("mmap(%d) fails: no run of free pages is that long", e.Size)
	case e.Call == event.Mmap:
		t.say("mmap(%d) gives the pages from %v to %v", e.Size, e.Addr, end)
	case e.Call == event.Munmap:
		t.say("munmap gives the %d bytes at %v back to the system", e.Size, e.Addr)
	case failed:
		t.say("mremap to %d bytes fails, so the block must move", e.Size)
	case e.Addr == e.OldAddr:
		t.say("mremap resizes the mapping in place, from %d bytes to %d", e.OldSize, e.Size)
	default:
		t.say("the pages above are not free, so mremap moves the mapping to %v, with %d bytes", e.Addr, e.Size)
	}
}
