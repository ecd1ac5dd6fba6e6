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
	shallow, deep map[nameKey]name // from the latest scan of each sort
	latest        map[nameKey]name // one of the two
	stale         bool             // the script has run since the latest scan
	effort        effort           // that the running builtin asks for

	shallowCost, deepCost uint64 // values looked at so far
}

// effort is how far a scan goes into lists, dicts and structs.
type effort int

const (
	shallow     effort = iota // a few values: for narration and findings, which come at every call
	deepIfCheap               // for a look at a small part of the heap
	deep                      // for what takes as long as a deep scan anyway
)

type nameKey struct {
	addr heap.Addr
	id   uint64
}

type name struct {
	path   path
	serial uint64
}

// How many values a scan may look at.
const (
	aFew       = 500
	everything = math.MaxUint64
)

func (in *Interpreter) nameOf(p tracker.Ptr) string {
	n, key := &in.names, nameKey{p.Addr(), p.ID()}
	if n.stale {
		// Past an allowance, scans come only as often as the script's own steps pay
		// for them, or a script of many variables would take quadratic time.
		switch allowance := 1_000_000 + in.thread.Steps/8; {
		case n.effort == deep, n.effort == deepIfCheap && n.deepCost < allowance:
			n.deepCost += in.scanNames(n.deep, everything)
		case n.shallowCost < allowance:
			n.shallowCost += in.scanNames(n.shallow, aFew)
		}
	}
	found, ok := n.latest[key]
	if !ok && n.effort == deepIfCheap {
		found, ok = n.deep[key]
	}
	if !ok {
		return ""
	}
	return found.path.String()
}

// scanNames notes every variable that is a pointer, and up to budget values
// inside lists, dicts and structs. The shortest way to a block names it.
func (in *Interpreter) scanNames(of map[nameKey]name, budget uint64) (cost uint64) {
	clear(of)
	in.walkValues(budget, func(value starlark.Value, at path) bool {
		cost++
		if p, ok := value.(*pointer); ok {
			key := nameKey{p.Addr(), p.ID()}
			if known, taken := of[key]; !taken || p.ID() == 0 && p.serial > known.serial {
				of[key] = name{at, p.serial}
			}
		}
		return true
	})
	in.names.latest, in.names.stale = of, false
	return cost + uint64(len(in.globals))
}

// roots yields each pointer that the script can still get at. An integer may
// be an address too.
func (in *Interpreter) roots(yield func(tracker.Ptr) bool) {
	in.walkValues(everything, func(value starlark.Value, _ path) bool {
		if p, ok := value.(*pointer); ok {
			return yield(p.Ptr)
		}
		addr, ok := in.asWord(value)
		return !ok || addr < chunk.Reserved || yield(tracker.At(heap.Addr(addr)))
	})
}
