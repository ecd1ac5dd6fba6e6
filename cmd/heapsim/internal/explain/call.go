package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// What a call is and what it returned: all that is said before the first event
// and after the last.

// operator returns the name of the C++ operator that a call is, or "".
func operator(call *machine.Call) string {
	switch {
	case call.Family < tracker.OperatorNew:
		return ""
	case call.Op == machine.Free:
		return strings.Replace(call.Family.String(), "new", "delete", 1)
	}
	return call.Family.String()
}

func (t *story) opening() {
	if name := operator(&t.step.Call); name != "" && !t.refused() && (t.step.Op != machine.Free || !t.step.Call.Ptr.IsNull()) {
		t.say("operator %s calls %v", name, t.step.Op)
	}
	switch step := t.step; {
	case step.Op == machine.Calloc && comes[event.Requested](t):
		t.say("%d times %d is %s", step.Count, step.Size, words.Count(step.Count*step.Size, "byte"))
	case step.Op == machine.Strdup:
		t.say("the text and its NUL take %s", words.Count(len(step.Call.Data)+1, "byte"))
	case step.Op == machine.Memalign && comes[event.Requested](t):
		t.say("every pointer is a multiple of %d anyway, so this is a plain malloc", t.layout.Align)
	case step.Op == machine.Valloc:
		t.say("valloc is memalign to a page, %d bytes", heap.PageSize)
	case step.Op == machine.Pvalloc:
		t.say("pvalloc is memalign to a page, %d bytes, for a whole number of pages", heap.PageSize)
	case step.Op == machine.Realloc:
		t.openRealloc()
	case step.Op == machine.Free:
		t.sayIfQuarantined()
	}
}

func (t *story) openRealloc() {
	switch step := t.step; {
	case step.Call.Ptr.IsNull():
		t.say("realloc of NULL is malloc")
	case step.Size == 0 && t.machine.Checks(step.Op) && step.Err == nil:
		t.say("a size of 0 frees the block, as in glibc")
		t.sayIfQuarantined()
	case !comes[event.Requested](t):
	case t.machine.Dlmalloc == nil && (t.step.Result.Ptr.IsNull() || slices.ContainsFunc(step.Events, is[event.Copied])):
		t.say("realloc is malloc, copy and free, so the block always moves")
	default:
		t.say("the tracker keeps the old %s from the allocator, so it allocates anew and copies", t.terms.Chunk)
	}
}

func (t *story) sayIfQuarantined() {
	newest := heap.Addr(0)
	for block := range t.machine.Tracker.Quarantined() {
		newest = block.Addr
		break
	}
	if newest != 0 && newest == t.step.Call.Ptr.Addr() && !t.refused() {
		t.quarantined = true
		t.say("the %s goes into quarantine: to the allocator it is still %s", t.terms.Chunk, t.terms.Live)
	}
}

// refused reports whether the pointer to free or resize was not a live block's.
func (t *story) refused() bool {
	err := t.step.Err
	return errors.Is(err, tracker.DoubleFree) || errors.Is(err, tracker.InvalidFree) || errors.Is(err, tracker.InvalidRealloc)
}

func (t *story) closing() {
	if t.told < t.read {
		t.say("the call gets no further")
	}
	if t.step.Op >= machine.Read {
		t.accessed()
	}
	t.findings()
	switch step := t.step; {
	case t.refused():
		t.say("the tracker refuses the call, and the allocator never sees it")
	case step.Op.Allocates():
		t.allocated()
	case step.Op == machine.Free:
		t.freed()
	case step.Op == machine.Sbrk:
		t.returns(machine.Address(step.Result.Ptr))
	case step.Op < machine.Read && step.Err == nil:
		t.answered()
	}
}

// findingsShown is how many findings of one call are spelt out.
const findingsShown = 5

func (t *story) findings() {
	if t.step.Err != nil && len(t.step.Findings) == 0 && !t.gaveUp { // a mistake made before, or a forced failure
		t.say("%v", t.step.Err)
	}
	for i, finding := range t.step.Findings {
		if i == findingsShown {
			t.say("and %s", words.Count(len(t.step.Findings)-i, "more finding"))
			return
		}
		t.say("%s: %s", string(finding.Kind), finding.Message)
		t.sentences[len(t.sentences)-1].Mistake = true
	}
}

func (t *story) allocated() {
	step := t.step
	if t.mapped && step.Op == machine.Calloc {
		t.say("fresh pages are zero already")
	}
	switch many := step.Op == machine.IndependentCalloc || step.Op == machine.IndependentComalloc; {
	case errors.Is(step.Err, heap.ErrCorrupt) || errors.Is(step.Err, tracker.ErrStopped):
		t.say("the run stops here")
	case operator(&step.Call) != "" && step.Result.Ptr.IsNull():
		t.say("operator %s throws std::bad_alloc or, in its nothrow form, returns NULL", operator(&step.Call))
	case !many:
		t.returns(machine.Address(step.Result.Ptr))
	case step.Err != nil:
		t.returns("None")
	case len(step.Ptrs) > 3:
		t.returns(fmt.Sprintf("[%v %v ... %v]", step.Ptrs[0], step.Ptrs[1], step.Ptrs[len(step.Ptrs)-1]))
	default:
		t.returns(fmt.Sprint(step.Ptrs))
	}
}

func (t *story) returns(value string) {
	if t.step.Target == "" {
		t.say("returns %s", value)
	} else {
		t.say("%s = %s", t.step.Target, value)
	}
}

func (t *story) freed() {
	switch step := t.step; {
	case step.Call.Ptr.IsNull():
		t.say("%s(NULL) does nothing", cmp.Or(operator(&step.Call), "free"))
	case len(step.Events) > 0 || t.quarantined:
	case !t.machine.Checks(step.Op):
		t.say("nothing is freed")
	case step.Err != nil:
		t.say("the block counts as freed, but damaged tags keep %s from the allocator", t.terms.ItsChunk)
	default:
		t.say("the tracker keeps this from the allocator, for a mistake already reported or ignored")
	}
}

var meaningOf = map[heap.Param]string{
	heap.TrimThreshold: "once the heap has next grown or shrunk, free trims a top larger than this",
	heap.Granularity:   "the heap now grows and shrinks in steps of this size",
	heap.MmapThreshold: "a chunk of this size or more that the heap cannot supply now gets a direct mapping",
}

// answered closes the calls that return a number.
func (t *story) answered() {
	switch step := t.step; {
	case step.Op == machine.Check:
		t.say("every tag, link and guard is checked: %s", words.Count(step.Number, "new finding"))
		return
	case step.Op == machine.Mallopt && t.machine.Dlmalloc == nil:
		t.say("this allocator has no such settings")
	case step.Op == machine.Trim && t.machine.Dlmalloc == nil:
		t.say("this heap never shrinks")
	case step.Op == machine.Mallopt && step.Param == heap.MmapThreshold && t.machine.Settings.Heap.NoMmap:
		t.say("that changes nothing, since the system has no mmap")
	case step.Op == machine.Mallopt && step.Number == 1:
		t.say("%s", meaningOf[step.Param])
	case step.Op == machine.Mallopt && step.Param == heap.Granularity:
		t.say("refused: the granularity must be a power of two, and at least %d", heap.PageSize)
	case step.Op == machine.Mallopt:
		t.say("refused: there is no such setting")
	case step.Op == machine.Trim && len(step.Events) == 0:
		t.say("there is nothing to give back")
	case step.Op == machine.UsableSize && step.Call.Ptr.IsNull():
		t.say("NULL has no %s", t.terms.Chunk)
	case step.Op == machine.UsableSize && t.guard != 0:
		t.say("the guard starts right after the bytes that were asked for")
	case step.Op == machine.UsableSize:
		t.say("the %s's size, less its overhead", t.terms.Chunk)
	}
	t.returns(fmt.Sprint(t.step.Number))
}

// accessed tells of a read or a write, in which the allocator has no part.
func (t *story) accessed() {
	step := t.step
	verb, p := either(step.Op.Stores(), "write", "read"), step.Call.Ptr
	where := p.String()
	if block, ok := t.machine.Tracker.Lookup(p); ok {
		where += fmt.Sprintf(", offset %d of block %s", int64(p.Addr()-block.Addr), block.Label())
	}
	if !t.machine.Checks(step.Op) {
		where += ", unchecked"
	}
	t.say("%s %s at %s", verb, words.Count(step.Size, "byte"), where)
}
