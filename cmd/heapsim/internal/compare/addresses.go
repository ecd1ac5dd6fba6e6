package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
)

// fewCalls is the most that are listed one by one.
const fewCalls = 50

// unnamed starts the name of a block that no variable holds, as in "call 3".
const unnamed = "call "

// A Placement is one call, and the block that it got.
type Placement struct {
	Place
	// Address is missing for a free, and 0 for NULL.
	Address *heap.Addr `json:"address,omitempty"`
	// Reuses names the latest freed block that lay at that address.
	Reuses string `json:"reuses,omitempty"`

	op    machine.Op
	label string // Call, with the block's name where the call has none
}

// addresses follows the calls of a short run.
type addresses struct {
	calls       []followedCall
	live, freed []*block // the latest freed comes first
}

type followedCall struct {
	Placement
	made, reused, freed *block
}

type block struct {
	name       string // of the variable that got it, or else of the one that freed it
	call       int    // that made it, from 1
	start, end heap.Addr
}

func (a *addresses) add(call *machine.Call, result *machine.Result) {
	c := followedCall{Placement: Placement{Place: *placeOf(call), op: call.Op}}
	addr := result.Ptr.Addr()
	if len(result.Ptrs) > 0 {
		addr = result.Ptrs[0].Addr()
	}
	if call.Op != machine.Free {
		c.Address = &addr
	}
	if i := slices.IndexFunc(a.freed, func(b *block) bool { return b.start <= addr && addr < b.end }); i >= 0 {
		c.reused = a.freed[i]
	}
	if i := slices.IndexFunc(a.live, func(b *block) bool { return b.start == call.Ptr.Addr() }); i >= 0 && releases(call, result) {
		c.freed, a.live = a.live[i], slices.Concat(a.live[:i], a.live[i+1:])
		if c.freed.name = cmp.Or(c.freed.name, call.PtrName); addr == c.freed.start {
			c.reused = nil // realloc has left it where it was
		} else {
			a.freed = slices.Insert(a.freed, 0, c.freed)
		}
	}
	if addr != 0 {
		size := max(call.Size, uint64(len(call.Data)), 1)
		if call.Op == machine.Calloc {
			size *= max(call.Count, 1)
		}
		c.made = &block{call.Target, len(a.calls) + 1, addr, addr + heap.Addr(size)}
		a.live = append(a.live, c.made)
	}
	a.calls = append(a.calls, c)
}

// placements names the blocks, now that it is known which names are ambiguous.
func (a *addresses) placements() (list []Placement) {
	isNamed := func(b *block) bool {
		return b.name != "" && !slices.ContainsFunc(a.freed, func(other *block) bool { return other != b && other.name == b.name })
	}
	name := func(b *block) string {
		if isNamed(b) {
			return b.name
		}
		return fmt.Sprint(unnamed, b.call)
	}
	for _, c := range a.calls {
		if c.label = c.Call; c.op == machine.Free && c.freed != nil {
			c.label = "free(" + name(c.freed) + ")"
		} else if c.made != nil && isNamed(c.made) && !strings.Contains(c.Call, " = ") {
			c.label = c.made.name + " = " + c.Call
		}
		if c.reused != nil {
			c.Reuses = name(c.reused)
		}
		list = append(list, c.Placement)
	}
	return list
}
