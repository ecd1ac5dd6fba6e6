package tracker

import (
	"fmt"

	"github.com/heapsim/heapsim/heap"
)

// The findings of a free or a realloc that was given the wrong pointer.

func (t *Tracker) mismatched(call string, r *record) {
	t.report(MismatchedFree, r.id, 0, func(f *Finding) {
		f.Block, f.Addr = t.block(r), r.addr
		f.Message = fmt.Sprintf("%s(%v) of %v, which came from %v and needs %s", call, r.addr, f.Block, r.typ, r.typ.partner())
	})
}

// badRelease reports a free or realloc of a pointer that starts no live block.
func (t *Tracker) badRelease(call string, p Ptr) *Finding {
	_, r := t.resolve(p)
	var old *freed
	if r == nil {
		old = t.findFreed(p)
	}
	kind := InvalidFree
	forgotten := r == nil && old == nil && p.id != 0 && !t.foreign(p)
	if call == "realloc" {
		kind = InvalidRealloc
	} else if forgotten || old != nil && old.addr == p.addr {
		kind = DoubleFree
	}
	return t.report(kind, p.id, p.addr, func(f *Finding) {
		f.Addr = p.addr
		switch {
		case r != nil:
			f.Block = t.block(r)
			f.Message = fmt.Sprintf("%s(%v) points %s", call, p, relativeTo(f.Block, p.addr))
		case old != nil && old.addr == p.addr:
			t.aboutFreed(f, old)
			f.Message = fmt.Sprintf("%s(%v) of %v, which %s", call, p, f.Block, old.fate())
			t.noteNewOwner(f, p.addr)
		case old != nil:
			t.aboutFreed(f, old)
			f.Message = fmt.Sprintf("%s(%v) points %s, which %s", call, p, relativeTo(f.Block, p.addr), old.fate())
		case forgotten:
			f.Block.ID = p.id
			f.Message = fmt.Sprintf("%s(%v) of block #%d, which was freed too long ago to say where", call, p, p.id)
			t.noteNewOwner(f, p.addr)
		case p.id != 0:
			f.Message = fmt.Sprintf("%s(%v) of a pointer that came from another tracker", call, p)
		default:
			f.Message = fmt.Sprintf("%s(%v) points outside any block", call, p)
		}
	})
}

func (old *freed) fate() string {
	if old.moved {
		return "realloc had already moved"
	}
	return "was already freed"
}

// aboutFreed makes f a finding about a freed block.
func (t *Tracker) aboutFreed(f *Finding, old *freed) {
	f.Block, f.FreedAt = t.block(&old.record), t.sites.site(old.freedAt)
}

func (t *Tracker) noteNewOwner(f *Finding, addr heap.Addr) {
	if _, owner := t.blockAround(addr); owner != nil && owner.id != f.Block.ID {
		f.Message += fmt.Sprintf("; the address now belongs to %v", t.block(owner))
	}
}

// relativeTo returns a phrase such as "16 bytes inside block #4 (...)".
func relativeTo(b Block, addr heap.Addr) string {
	offset := int64(addr - b.Addr)
	switch {
	case offset < 0:
		return fmt.Sprintf("%s before %v", Count(uint64(-offset), "byte"), b)
	case uint64(offset) < b.Size:
		return fmt.Sprintf("%s inside %v", Count(uint64(offset), "byte"), b)
	case uint64(offset) == b.Size:
		return fmt.Sprintf("just past the end of %v", b)
	}
	return fmt.Sprintf("%s after %v", Count(uint64(offset)-b.Size, "byte"), b)
}
