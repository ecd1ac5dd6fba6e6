package trace

import (
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// blocks follows the heap of a recorded program by its addresses.
type blocks struct {
	slots

	covered int // live blocks whose address has been handed out again

	// excused, if the parser sets it, says whether an unknown address may be a
	// block that the trace does not cover.
	excused       func(*Call) bool
	untraced      int
	firstUntraced int // its line

	searched int64 // slots looked at by searches for interior pointers
}

func (b *blocks) reset() {
	b.slots.reset()
	b.covered = 0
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
	if c.Pointer == Live && result == c.Address {
		b.list[old].size = c.Size
		c.Result = c.Block
		return
	}
	if result != 0 {
		c.Result = int(b.allocate(result, c.Bytes()))
	}
	switch {
	case c.Pointer != Live:
	case b.list[old].covers != 0:
		c.Block = int(b.uncover(old, c.Op))
	default:
		b.retire(old)
	}
}

func (b *blocks) allocate(address, size uint64) int32 {
	earlier := b.byName.get(address)
	if earlier != 0 && !b.list[earlier].live {
		b.revive(earlier, size)
		return earlier
	}
	n := b.create(address, size)
	if earlier != 0 {
		b.list[n].covers = earlier
		b.covered++
	}
	return n
}

// uncover frees one of two live blocks at the same address, and returns it.
// mtrace logs a realloc only when it returns, by when another thread may have
// been given the old address. So a realloc means the earlier block.
func (b *blocks) uncover(later int32, op Op) (freed int32) {
	earlier := b.list[later].covers
	if op == Realloc {
		freed, b.list[later].covers = earlier, b.list[earlier].covers
	} else {
		freed = later
		b.byName.set(b.list[later].name, earlier)
	}
	b.covered--
	b.release(freed)
	return freed
}

// identify works out what the call's argument points at.
func (b *blocks) identify(c *Call) int32 {
	if c.Address == 0 {
		return 0
	}
	n := b.byName.get(c.Address)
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
	if b.excused != nil && b.excused(c) {
		c.Pointer = Untraced
	}
	return 0
}

func (b *blocks) notes() (notes []string) {
	if b.untraced > 0 {
		notes = append(notes, fmt.Sprintf("the trace frees %s whose allocation it does not cover, first on line %d; these frees are left out",
			words.Count(b.untraced, "block"), b.firstUntraced))
	}
	if b.covered > 0 {
		notes = append(notes, fmt.Sprintf("the trace allocates %s again with no free in between; the earlier blocks count as leaks (if the program forks, use `heapsim record`)",
			words.Count(b.covered, "address")))
	}
	return notes
}
