package trace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// blocks follows the heap of one recorded process by its addresses.
type blocks struct {
	slots
	process    int    // its index in Reader.processes
	generation int    // how many ancestors have handed these blocks down
	highest    uint64 // of the addresses allocated so far
	maxLive    int
	tooMany    lineCount // calls that left more than that live
	// hides has, for a live slot, the live slot that had the same address before it.
	hides map[int32]int32

	// excused, if the parser has set it, says whether an unknown address may be a
	// block that the trace does not cover.
	excused  func(*blocks, *Call) bool
	untraced lineCount
	searched int64 // slots looked at by searches for interior pointers
	remarks  []string
}

// A lineCount is how many lines have some oddity, and the first of them.
type lineCount struct{ count, first int }

func (l *lineCount) add(line int) {
	if l.count++; l.count == 1 {
		l.first = line
	}
}

func (r *Reader) newBlocks(process int) *blocks {
	return &blocks{slots: newSlots(), process: process, maxLive: r.options.MaxBlocks, hides: map[int32]int32{}, excused: r.excused}
}

// forked returns the table that a child process starts with.
func (b *blocks) forked(child int) *blocks {
	return &blocks{slots: b.clone(), process: child, generation: b.generation + 1, maxLive: b.maxLive, highest: b.highest, hides: maps.Clone(b.hides), excused: b.excused}
}

// resolveAll passes each call to resolve, which changes it in place.
func (b *blocks) resolveAll(calls []Call, resolve func(*blocks, *Call)) []Call {
	for some := range slices.Chunk(calls, lookAheadCalls) {
		b.lookAhead(some)
		for i := range some {
			if resolve(b, &some[i]); b.live > b.maxLive {
				b.tooMany.add(some[i].Line)
			}
		}
	}
	return calls
}

// resolve replaces the addresses in a call by slots, and brings the table up to date.
func (b *blocks) resolve(c *Call) {
	given, returned := c.Address, c.returned
	var old int32
	if given != 0 {
		old = b.identify(c)
	}
	c.returned = 0
	frees := c.Op == Free || c.Op == Realloc && c.Size == 0 && given != 0
	switch {
	case returned == 0 && !frees:
		b.resolveFruitless(c)
		return
	case c.Pointer == Live && returned == given:
		b.resize(old, c.Size)
		c.Result = c.Block
		return
	case returned != 0:
		n, hidden := b.allocate(returned, c.Bytes())
		if hidden != 0 {
			b.hides[n] = hidden
		}
		c.Result, b.highest = int(n), max(b.highest, returned)
	}
	switch {
	case c.Pointer != Live:
	case len(b.hides) > 0 && b.hides[old] != 0:
		c.Block = int(b.freeOneOfTwo(old, c.Op))
	default:
		b.free(old)
	}
}

// resolveFruitless takes a call that neither allocated nor freed.
func (b *blocks) resolveFruitless(c *Call) {
	switch c.Op {
	case Fork, Spawn:
	case Exec:
		b.slots = newSlots()
		clear(b.hides)
	default:
		c.Failed = !c.Pointer.Bad() // a mistake is replayed, to be reported
		if c.Unfinished && len(b.remarks) == 0 {
			b.note("the %s on line %d never returned: the program ended inside it", c.Op, c.Line)
		}
	}
}

// freeOneOfTwo frees one of two live blocks at the same address, and returns it.
// mtrace logs a realloc only when it returns, by when another thread may have
// been given the old address. So a realloc means the earlier block.
func (b *blocks) freeOneOfTwo(later int32, op Op) (freed int32) {
	earlier, name := b.hides[later], b.at(later).name
	delete(b.hides, later)
	if op != Realloc {
		*b.byName.entry(name) = earlier
		b.forget(later)
		return later
	}
	if earliest, ok := b.hides[earlier]; ok {
		b.hides[later] = earliest
		delete(b.hides, earlier)
	}
	b.forget(earlier)
	return earlier
}

// identify works out what the call's argument points at.
func (b *blocks) identify(c *Call) int32 {
	n := b.named(c.Address)
	switch block := b.at(n); {
	case block.isLive():
		c.Pointer = Live
	case n == 0:
		n = b.identifyUnknown(c)
	case !block.isInherited():
		c.Pointer = Stale
	default:
		// The parent may have freed it after the real fork.
		block.word &^= inheritedFlag
		n, c.Pointer = 0, Untraced
	}
	if c.Pointer == Untraced {
		b.untraced.add(c.Line)
	}
	if c.Block = int(n); c.Pointer != Wild {
		c.Address = 0
	}
	return n
}

func (b *blocks) identifyUnknown(c *Call) int32 {
	// A search looks at every slot. An allowance that grows with the trace
	// keeps one that is full of bad frees from taking quadratic time.
	const allowance, allowancePerFree = 1 << 24, 32
	if b.searched < allowance+allowancePerFree*int64(b.frees) {
		b.searched += int64(b.count)
		if n := b.holding(c.Address); n != 0 {
			c.Pointer, c.Offset = Interior, c.Address-b.at(n).name
			return n
		}
	}
	c.Pointer = Wild
	if b.excused != nil && b.excused(b, c) {
		c.Pointer = Untraced
	}
	return 0
}

func (b *blocks) note(format string, args ...any) {
	b.remarks = append(b.remarks, fmt.Sprintf(format, args...))
}

// notes returns what the user should know of the process, once it has ended.
func (b *blocks) notes() []string {
	if b.untraced.count > 0 {
		b.note("the trace frees %s whose allocation it does not cover, first on line %d; these frees are left out",
			words.Count(b.untraced.count, "block"), b.untraced.first)
	}
	if len(b.hides) > 0 {
		b.note("the trace allocates %s again with no free in between; the earlier blocks count as still allocated (if the program forks, use `heapsim record`)",
			words.Count(len(b.hides), "address"))
	}
	return b.remarks
}
