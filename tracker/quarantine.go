package tracker

import (
	"fmt"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// quarantine holds freed blocks back from the allocator. Nothing has any
// business writing to them, so a changed byte is a use after free.
type quarantine struct {
	held  []freed // oldest first
	bytes uint64
}

// detain puts a block in quarantine, and releases the oldest to make room.
func (t *Tracker) detain(old *freed) (finding *Finding) {
	q := &t.quarantine
	t.fill(old.addr, old.size+t.Guard(), t.options.FillFreed)
	q.held = append(q.held, *old)
	q.bytes += old.head.Size()
	for q.bytes > t.options.Quarantine {
		oldest := &q.held[0]
		q.held = q.held[1:]
		q.bytes -= oldest.head.Size()
		found := t.inspectDetained(oldest)
		if t.headOf(&oldest.record) != oldest.head {
			found, _ = t.accountFor([]*chunk.Fault{t.headFault(&oldest.record)}, 0)
		} else if late := t.release(oldest); late != nil {
			found = late
		}
		if finding == nil {
			finding = found
		}
	}
	return finding
}

func (t *Tracker) inspectDetained(old *freed) *Finding {
	offset, found := changed(t.window(old.addr, old.size+t.Guard()), t.options.FillFreed)
	first := old.addr + heap.Addr(offset)
	if len(found) == 0 || t.strays.covering(first, 1, 0).since(old.id) {
		return nil
	}
	if t.headOf(&old.record) != old.head {
		finding, _ := t.accountFor([]*chunk.Fault{t.headFault(&old.record)}, 0)
		return finding
	}
	finding := t.report(UseAfterFree, old.id, first, func(f *Finding) {
		t.concern(f, old)
		f.Addr, f.Offset, f.Found, f.Noticed = first, int64(offset), excerpt(found), true
		f.Message = fmt.Sprintf("%v was written after it was freed: offset %d holds %s, not %02x",
			f.Block, offset, hexBytes(found), t.options.FillFreed)
	})
	t.strays.add(first, first+heap.Addr(len(found)), old.id, t.lastID, finding)
	return finding
}

// since reports whether w, which may be nil, came after the block id was made.
func (w *stray) since(id uint64) bool { return w != nil && id <= w.lastID }
