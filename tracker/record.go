package tracker

import (
	"iter"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// record is what is known of one block. It is 48 bytes and has no pointers,
// so ten million of them give the garbage collector nothing to do.
type record struct {
	id      uint64 // 0 in a vacant slot
	addr    heap.Addr
	size    uint64
	head    chunk.Tag // as it should be; see [chunk.Memory.OwnHead]
	site    SiteID
	resized SiteID // of the latest realloc
	serial  uint32
	typ     Type
	flags   recordFlags
}

type recordFlags uint8

const (
	overran recordFlags = 1 << iota // a write past its end has been reported since its guard was set
	opened                          // a window past its end has been reported, so what is written there is no news
	quarantined
	holdsPointers // it has entries in storedPointers
	mayUseSlack   // it was told the usable size of its chunk
	roomy         // its last realloc was a small step; see room.go
)

func (r *record) end() heap.Addr { return r.addr + heap.Addr(r.size) }

func (r *record) ptr(s slot) Ptr { return Ptr{addr: r.addr, id: r.id, slot: s, serial: r.serial} }

// owns reports whether p came from this block, at its present place.
func (r *record) owns(p Ptr) bool { return r.id == p.id && r.serial == p.serial && p.id != 0 }

// span returns the chunk that r lies in.
func (t *Tracker) span(r *record) chunk.Span {
	return chunk.Span{Chunk: t.mem.ChunkOf(r.addr), Size: t.mem.SizeIn(r.head)}
}

// slot is the number of a record.
type slot uint32

const recordsPerPage = 256

// records holds the live blocks. It grows by pages, so nothing is ever copied
// and a *record stays good.
type records struct {
	pages  [][]record // Go would check a pointer to an array by reading it, which may miss the cache
	used   slot
	vacant []slot // the last to be vacated is reused first, while it is in cache
}

func (rs *records) at(s slot) *record { return &rs.pages[s/recordsPerPage][s%recordsPerPage] }

// live returns the record that p came from, or nil if p is stale or bare.
func (rs *records) live(p Ptr) *record {
	if p.slot < rs.used {
		if r := rs.at(p.slot); r.owns(p) {
			return r
		}
	}
	return nil
}

func (rs *records) take() slot {
	if last := len(rs.vacant) - 1; last >= 0 {
		s := rs.vacant[last]
		rs.vacant = rs.vacant[:last]
		return s
	}
	if rs.used%recordsPerPage == 0 {
		rs.pages = append(rs.pages, make([]record, recordsPerPage))
		if cap(rs.vacant) < int(rs.used) { // it is empty now, so growing it copies nothing
			rs.vacant = make([]slot, 0, 2*rs.used)
		}
	}
	rs.used++
	return rs.used - 1
}

func (rs *records) vacate(s slot, r *record) {
	r.id = 0
	rs.vacant = append(rs.vacant, s)
}

// all yields the live records, in no useful order.
func (rs *records) all() iter.Seq2[slot, *record] { return rs.since(0) }

// since is all for the blocks that were made after a mark.
func (rs *records) since(mark Mark) iter.Seq2[slot, *record] {
	return func(yield func(slot, *record) bool) {
		for s := range rs.used {
			if r := rs.at(s); r.id > uint64(mark) && !yield(s, r) {
				return
			}
		}
	}
}
