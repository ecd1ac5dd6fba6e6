package tracker

import (
	"bytes"
	"fmt"

	"github.com/heapsim/heapsim/heap"
)

// Type is the call that made a block.
type Type uint8

// The types of block.
const (
	Malloc Type = iota
	Calloc
	Realloc // of NULL; any other realloc keeps the block's type
	Memalign
	Valloc
	Pvalloc
	Strdup
	IndependentCalloc
	IndependentComalloc
	OperatorNew
	OperatorNewArray
)

// String returns the call's name in C.
func (t Type) String() string {
	return [...]string{
		"malloc", "calloc", "realloc", "memalign", "valloc", "pvalloc", "strdup",
		"independent_calloc", "independent_comalloc", "new", "new[]",
	}[t]
}

// partner returns the name of the call that releases a block of this type.
func (t Type) partner() string {
	if t < OperatorNew {
		return "free"
	}
	return [...]string{"delete", "delete[]"}[t-OperatorNew]
}

// Block describes one allocation.
type Block struct {
	ID          uint64 // from 1, in order of allocation
	Type        Type
	Reach       Reach // only in a report that was given roots
	Addr        heap.Addr
	Size        uint64 // as asked for, without the guard
	Name        string // from [Options.Name]
	AllocatedAt Site
	ResizedAt   Site // the latest realloc, if any
}

// Label returns "#3", or "#3 `p`" for a block with a name.
func (b Block) Label() string {
	if b.Name == "" {
		return fmt.Sprintf("#%d", b.ID)
	}
	return fmt.Sprintf("#%d `%s`", b.ID, Printable(b.Name))
}

// String returns a phrase such as "block #4 (64 bytes, allocated at a.go:9)".
func (b Block) String() string {
	if len(b.AllocatedAt) == 0 {
		return fmt.Sprintf("block %s (%s)", b.Label(), Count(b.Size, "byte"))
	}
	return fmt.Sprintf("block %s (%s, allocated at %s)", b.Label(), Count(b.Size, "byte"), b.AllocatedAt.Top().place())
}

func (t *Tracker) block(r *record) Block {
	b := Block{
		ID: r.id, Type: r.typ, Addr: r.addr, Size: r.size,
		AllocatedAt: t.sites.site(r.site), ResizedAt: t.sites.site(r.resized),
	}
	if t.options.Name != nil {
		b.Name = t.options.Name(r.ptr(0))
	}
	return b
}

// Lookup returns the live block that p came from or, for a bare address, the
// one in whose chunk it lies.
func (t *Tracker) Lookup(p Ptr) (Block, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, r := t.resolve(p); r != nil {
		return t.block(r), true
	}
	return Block{}, false
}

// Status is what a walk of the heap needs to know of a live block.
type Status struct {
	ID, Size    uint64
	GuardIntact bool
}

// StatusAt returns the status of the live block that starts at addr. It is far
// quicker than [Tracker.Lookup], and makes no finding.
func (t *Tracker) StatusAt(addr heap.Addr) (Status, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, r := t.startOf(At(addr)); r != nil && !t.closed() {
		return Status{r.id, r.size, bytes.Equal(t.guardOf(r), t.guard)}, true
	}
	return Status{}, false
}

// StartBelow returns where the nearest block starts whose head is at or below
// addr, or 0. It may be live or in quarantine. A walk can begin there.
func (t *Tracker) StartBelow(addr heap.Addr) heap.Addr {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.blockBelow(addr); r != nil {
		return r.addr
	}
	return 0
}

// LastFreed returns the most recently freed block that covered addr, and
// where it was freed, as far back as the history goes.
func (t *Tracker) LastFreed(addr heap.Addr) (block Block, freedAt Site, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.findFreed(At(addr)); old != nil {
		return t.block(&old.record), t.sites.site(old.freedAt), true
	}
	return Block{}, nil, false
}

// resolve returns the live block that p belongs to, or nil.
func (t *Tracker) resolve(p Ptr) (slot, *record) {
	if !p.isBare() {
		return p.slot, t.records.live(p)
	}
	return t.blockAround(p.addr)
}
