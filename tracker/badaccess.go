package tracker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// inspectBeforeWrite inspects all that a bad write through own, which may be nil,
// is about to hit, and notes whether a free chunk's tags or links are among it.
func (t *Tracker) inspectBeforeWrite(start, end heap.Addr, own *record) {
	if own != nil && start >= own.addr && end <= own.end()+heap.Addr(t.Guard()) {
		t.inspectPattern(own)
		return
	}
	for r, at := t.blockBelow(start), start; at < end; {
		if r != nil {
			t.inspectBytes(r, start, end)
		}
		for c, fault := range t.chunksAfter(r, at) {
			if heap.Addr(c.Chunk) >= end {
				break
			}
			isHit := func(p chunk.Part) bool { return p.Holds != chunk.Nothing && p.Start < end && start < p.End }
			if fault != nil {
				t.inspectAround(at)
			} else if c.State.IsFree() && slices.ContainsFunc(t.heap.Parts(c.Span, c.State), isHit) {
				t.tagsHit, t.freeChunksHit = true, true
			}
		}
		if r = t.blockAbove(at + 1); r == nil {
			return
		}
		at, _ = t.extent(r)
	}
}

// inspectBytes inspects r if a write would cover any trace in it.
func (t *Tracker) inspectBytes(r *record, start, end heap.Addr) {
	head, _ := t.extent(r)
	from, pattern, value := t.pattern(r)
	if start < r.addr && head < end && t.headIsNewlyWrong(r) {
		t.inspect(r)
	}
	for at := max(start, from); at < min(end, from+heap.Addr(len(pattern))); at++ {
		if b := pattern[at-from]; b != value && !t.isReported(at, b) {
			t.inspect(r)
		}
	}
}

// rememberWrite keeps what a bad write left, but for the payloads that it crossed.
func (t *Tracker) rememberWrite(start, end heap.Addr, own *record, finding *Finding) {
	if own != nil && end > own.end() {
		own.flags |= overran
	}
	for start < end {
		if own != nil && own.addr <= start && start < own.end() && own.flags&quarantined == 0 {
			start = own.end()
		}
		stop := end
		if own == nil || end > own.end()+heap.Addr(t.Guard()) || start < own.addr {
			if own = t.blockAbove(start); own != nil {
				stop = min(end, own.addr)
			}
		}
		t.remember(start, stop, finding)
		start = max(start, stop)
	}
}

func (t *Tracker) outOfBounds(verb string, p Ptr, size uint64, r *record, unmapped error) *Finding {
	kind, offset := Overrun, int64(p.addr-r.addr)
	if offset < 0 {
		kind = Underrun
	}
	return t.report(kind, r.id, 0, func(f *Finding) {
		f.Block, f.Offset, f.cause = t.block(r), offset, unmapped
		what := fmt.Sprintf("%s of %s", verb, Count(size, "byte"))
		if kind == Underrun {
			f.Addr = p.addr
			f.Message = fmt.Sprintf("%s starts %s", what, relativeTo(f.Block, p.addr))
			return
		}
		f.Offset = max(offset, int64(r.size))
		f.Addr = r.addr + heap.Addr(f.Offset)
		f.Message = fmt.Sprintf("%s at offset %d ends %s past the end of %v",
			what, offset, Count(size-(r.size-uint64(offset)), "byte"), f.Block)
		_, nextHead := t.extent(r)
		switch _, victim := t.blockAround(p.addr); {
		case unmapped != nil:
			f.Message += "; it runs off the mapped memory, and was not carried out"
		case victim != nil && victim != r:
			f.Message += fmt.Sprintf("; it lands in %v", t.block(victim))
		case p.addr <= nextHead && p.addr+heap.Addr(size) > nextHead:
			f.Message += "; it reaches " + t.beyond(r)
		}
	})
}

// notLive reports an access to mapped memory through a pointer to no live block.
func (t *Tracker) notLive(verb string, p Ptr, size uint64) *Finding {
	kind := UseAfterFree
	if p.id == 0 {
		kind = InvalidAccess
	}
	if finding := t.findings.repeat(findingKey{kind, t.here, p.id, 0}); finding != nil {
		return finding // without searching the history again
	}
	what := fmt.Sprintf("%s of %s", verb, Count(size, "byte"))
	old := t.findFreed(p)
	if old == nil && (p.id == 0 || t.foreign(p)) {
		return t.report(InvalidAccess, 0, 0, func(f *Finding) {
			f.Addr, f.Message = p.addr, fmt.Sprintf("%s at %v, outside any block", what, p)
		})
	}
	id := p.id
	if old != nil {
		id = old.id
	}
	return t.report(UseAfterFree, id, 0, func(f *Finding) {
		f.Addr, f.Block.ID = p.addr, id
		f.Message = fmt.Sprintf("%s at %v in block #%d, which was freed too long ago to say where", what, p, id)
		if old != nil {
			t.aboutFreed(f, old)
			f.Offset = int64(p.addr - old.addr)
			f.Message = fmt.Sprintf("%s at offset %d of %v, which %s", what, f.Offset, f.Block, old.fate())
		}
		t.noteNewOwner(f, p.addr)
	})
}

// unmapped reports an access at which a real program would crash.
func (t *Tracker) unmapped(verb string, p Ptr, size uint64, cause error) error {
	if t.closed() {
		return cause
	}
	finding := t.report(InvalidAccess, p.id, 0, func(f *Finding) {
		f.Addr, f.cause = p.addr, cause
		f.Message = fmt.Sprintf("%s of %s at %v, in memory that is not mapped", verb, Count(size, "byte"), p)
		if r := t.records.live(p); r != nil {
			f.Block = t.block(r)
			f.Message += "; it starts " + relativeTo(f.Block, p.addr)
		} else if old := t.findFreed(p); old != nil {
			t.aboutFreed(f, old)
			f.Message += fmt.Sprintf("; it is a use after free of %v, which %s", f.Block, old.fate())
		} else if p.addr < heap.PageSize {
			f.Message += "; the pointer was NULL"
		}
	})
	return cmp.Or(finding.asError(), cause)
}

// badQuery reports a question about a pointer that starts no live block.
func (t *Tracker) badQuery(p Ptr) *Finding {
	kind := InvalidAccess
	old := t.findFreed(p)
	if _, r := t.resolve(p); r == nil && (old != nil || p.id != 0) {
		kind = UseAfterFree
	}
	return t.report(kind, p.id, p.addr, func(f *Finding) {
		f.Addr, f.Message = p.addr, fmt.Sprintf("malloc_usable_size(%v) is not given the start of a live block", p)
		if kind == UseAfterFree && old != nil {
			t.aboutFreed(f, old)
			f.Message = fmt.Sprintf("malloc_usable_size(%v) of %v, which %s", p, f.Block, old.fate())
		}
	})
}
