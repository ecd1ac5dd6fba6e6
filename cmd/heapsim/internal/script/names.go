package script

import (
	"math"

	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// names knows blocks by the variables that hold them. It is made by looking
// through the script's variables, and only when someone asks for a name.
type names struct {
	of    map[nameKey]name
	stale bool   // the script has run since the last scan
	cost  uint64 // of the last scan, in values
	at    uint64 // the step at which it was made
}

type nameKey struct {
	addr heap.Addr
	id   uint64
}

type name struct {
	path *path
	made uint64
}

// How many values a scan may look at.
const (
	aFew       = 500
	everything = math.MaxUint64
)

func (in *Interpreter) nameOf(p tracker.Ptr) string {
	// A script with thousands of variables gets a fresh scan only as often as
	// its own work pays for, or explaining it would take quadratic time.
	if n := &in.names; n.stale && (n.cost <= 2*aFew || in.thread.Steps-n.at > 100*n.cost) {
		in.scanNames(aFew)
	}
	return in.names.of[nameKey{p.Addr(), p.ID()}].path.String()
}

// scanNames notes every variable that is a pointer, and up to budget values
// inside lists, dicts and structs. The shortest way to a block names it.
func (in *Interpreter) scanNames(budget uint64) {
	n := &in.names
	*n = names{of: map[nameKey]name{}, cost: uint64(len(in.globals))}
	in.walkValues(budget, func(value starlark.Value, at path) {
		n.cost++
		if p, ok := value.(*pointer); ok {
			key := nameKey{p.Addr(), p.ID()}
			if known, taken := n.of[key]; !taken || p.ID() == 0 && p.made > known.made {
				kept := at
				n.of[key] = name{&kept, p.made}
			}
		}
	})
	if in.thread != nil {
		n.at = in.thread.Steps
	}
}

// roots yields each pointer that the script can still get at. An integer may
// be an address too.
func (in *Interpreter) roots(yield func(tracker.Ptr) bool) {
	more := true
	in.walkValues(everything, func(value starlark.Value, _ path) {
		if p, ok := value.(*pointer); ok {
			more = more && yield(p.Ptr)
		} else if addr, ok := in.asWord(value); ok && addr >= chunk.Reserved {
			more = more && yield(tracker.At(heap.Addr(addr)))
		}
	})
}
