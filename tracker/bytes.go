package tracker

import (
	"bytes"
	"encoding/binary"
	"sort"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/inline"
	"github.com/heapsim/heapsim/heap"
)

// window returns bytes of the arena, or nil if they are not mapped. For a
// live block that takes a damaged heap, which is reported in its own right.
func (t *Tracker) window(addr heap.Addr, size uint64) []byte {
	memory, _ := t.heap.Bytes(addr, size)
	return memory
}

// mappedPrefix is window for as many of the bytes as are mapped.
func (t *Tracker) mappedPrefix(addr heap.Addr, size uint64) []byte {
	if memory := t.window(addr, size); memory != nil {
		return memory
	}
	return t.window(addr, uint64(sort.Search(int(size), func(n int) bool { return t.window(addr, uint64(n+1)) == nil })))
}

// A record's head, block and guard lie in the arena until it is closed, whatever
// else has happened, so these need not ask whether they are mapped.

func (t *Tracker) guardOf(r *record) []byte { return t.mem.Bytes(r.end(), t.Guard()) }

// headOf reads a block's head, in the form that its record keeps.
func (t *Tracker) headOf(r *record) chunk.Tag { return t.mem.OwnHead(r.addr) }

// A guard of the default size is one word, which is far quicker than a slice.
type usualGuard = [DefaultGuard]byte

func (t *Tracker) usualGuardAt(addr heap.Addr) *usualGuard {
	return (*usualGuard)(t.mem.Bytes(addr, DefaultGuard))
}

func (t *Tracker) writeGuard(r *record) {
	if len(t.guard) == DefaultGuard {
		*t.usualGuardAt(r.end()) = usualGuard(t.guard)
	} else {
		copy(t.guardOf(r), t.guard)
	}
}

// untouched is a quick form of intact, which says no to any block but a live one with
// the default guard or none. Addr is r.addr: with the caller's own copy of that, the
// processor can fetch the head while it still waits for the record.
func (t *Tracker) untouched(r *record, addr heap.Addr) (ok bool) {
	inline.Do(func() {
		ok = r.flags&(overran|quarantined) == 0 && t.mem.OwnHead(addr) == r.head &&
			(len(t.guard) == DefaultGuard && *t.usualGuardAt(addr + heap.Addr(r.size)) == *(*usualGuard)(t.guard) || len(t.guard) == 0)
	})
	return ok
}

// intact reports whether a block's head and pattern are as they were left.
func (t *Tracker) intact(r *record) bool {
	if t.untouched(r, r.addr) {
		return true
	}
	_, memory, value := t.pattern(r)
	return t.headOf(r) == r.head && r.flags&overran == 0 && isFilled(memory, value)
}

func (t *Tracker) fill(addr heap.Addr, size uint64, value byte) { fill(t.mem.Bytes(addr, size), value) }

// fill is memset. It starts by hand, and from there doubles what is done.
func fill(memory []byte, value byte) {
	const byHand = 64
	done, word := 0, 0x0101010101010101*uint64(value)
	for ; done < byHand && done+8 <= len(memory); done += 8 {
		binary.LittleEndian.PutUint64(memory[done:], word)
	}
	for ; done < byHand && done < len(memory); done++ {
		memory[done] = value
	}
	for ; done < len(memory); done *= 2 {
		copy(memory[done:], memory[:done])
	}
}

func isFilled(memory []byte, value byte) bool {
	return len(memory) == 0 || memory[0] == value && bytes.Equal(memory[1:], memory[:len(memory)-1])
}

// changed returns the part of memory from the first byte that is not value to
// the last, and its offset. The part is empty if there is no such byte.
func changed(memory []byte, value byte) (offset uint64, part []byte) {
	if isFilled(memory, value) {
		return 0, nil
	}
	start, end := 0, len(memory)
	for memory[start] == value {
		start++
	}
	for memory[end-1] == value {
		end--
	}
	return uint64(start), memory[start:end]
}
