package trace

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
)

// blocks follows the heap of a recorded program by its addresses.
type blocks struct {
	slots

	// covered holds live blocks whose address has been handed out again. mtrace
	// logs a realloc when it returns, by when another thread may have logged
	// its own use of the old address.
	covered map[uint64]int32

	// predatesTrace, if the format sets it, judges an unknown address.
	predatesTrace func(*Call) bool
	untraced      int
	firstUntraced int // its line

	searched int64 // slots looked at by searches for interior pointers
}

func (b *blocks) reset() {
	b.slots.reset()
	b.covered = nil
}

// resolve fills in the slots of a call that was given c.Address and returned
// result, and brings the table up to date.
func (b *blocks) resolve(c *Call, result uint64) {
	old := b.identify(c)
	frees := c.Op == Free || c.Op == Realloc && c.Size == 0 && c.Address != 0
	if result == 0 && !frees {
		c.Failed = !c.Pointer.Bad() // a mistake is replayed, to be reported
		return
	}
	if c.Pointer == Live {
		if result == c.Address {
			b.list[old].size = c.Size
			c.Result = c.Block
			return
		}
		if c.Op == Realloc && b.covered[c.Address] != 0 {
			c.Block = int(b.covered[c.Address])
			delete(b.covered, c.Address)
			defer b.release(int32(c.Block)) // not before the result has a slot
		} else {
			defer b.retire(old)
		}
	}
	if result != 0 {
		c.Result = int(b.allocate(result, c.Bytes()))
	}
}

func (b *blocks) allocate(address, size uint64) int32 {
	n := b.byName[address]
	if n != 0 && !b.list[n].live {
		b.revive(n, size)
		return n
	}
	if n != 0 {
		if b.covered == nil {
			b.covered = map[uint64]int32{}
		}
		b.covered[address] = n
	}
	return b.create(address, size)
}

// identify works out what the call's argument points at.
func (b *blocks) identify(c *Call) int32 {
	if c.Address == 0 {
		return 0
	}
	n := b.byName[c.Address]
	switch {
	case n != 0 && b.list[n].live:
		c.Pointer = Live
	case n != 0 && !b.list[n].inherited:
		c.Pointer = Stale
	case n != 0:
		// The parent may have freed it after the real fork.
		b.list[n].inherited = false
		n, c.Pointer = 0, Untraced
	default:
		n = b.identifyUnknown(c)
	}
	if c.Pointer == Untraced {
		if b.untraced++; b.untraced == 1 {
			b.firstUntraced = c.Line
		}
	}
	c.Block = int(n)
	return n
}

func (b *blocks) identifyUnknown(c *Call) int32 {
	// A search looks at every slot. An allowance that grows with the trace
	// keeps one that is full of bad frees from taking quadratic time.
	const allowance, allowancePerLine = 1 << 24, 16
	if b.searched < allowance+allowancePerLine*int64(c.Line) {
		b.searched += int64(len(b.list))
		if n := b.holding(c.Address); n != 0 {
			c.Pointer, c.Offset = Interior, c.Address-b.list[n].name
			return n
		}
	}
	c.Pointer = Wild
	if b.predatesTrace != nil && b.predatesTrace(c) {
		c.Pointer = Untraced
	}
	return 0
}

func (b *blocks) notes() (notes []string) {
	if b.untraced > 0 {
		notes = append(notes, fmt.Sprintf("the trace frees %s whose allocation it does not cover, first on line %d; these frees are left out",
			english.Plural(b.untraced, "block", ""), b.firstUntraced))
	}
	if len(b.covered) > 0 {
		notes = append(notes, fmt.Sprintf("the trace allocates %s again with no free in between; the earlier blocks count as leaks",
			english.Plural(len(b.covered), "address", "addresses")))
	}
	return notes
}
