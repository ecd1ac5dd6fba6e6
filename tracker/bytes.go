package tracker

import (
	"bytes"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// window returns bytes of the arena, or nil if they are not mapped. For a
// live block that takes a damaged heap, which is reported in its own right.
func (t *Tracker) window(addr heap.Addr, size uint64) []byte {
	memory, _ := t.heap.Bytes(addr, size)
	return memory
}

func (t *Tracker) guardOf(r *record) []byte { return t.window(r.end(), t.Guard()) }

// headOf reads a block's head, in the form that its record keeps.
func (t *Tracker) headOf(r *record) chunk.Tag {
	head, _ := t.heap.Word(t.layout.ChunkOf(r.addr), chunk.Head)
	return chunk.Tag(head) | chunk.PINUSE
}

// intact reports whether a block's head and guard are as they were left.
func (t *Tracker) intact(r *record) bool {
	return t.headOf(r) == r.head && r.flags&overrunKnown == 0 && bytes.Equal(t.guardOf(r), t.guard)
}

func (t *Tracker) fill(addr heap.Addr, size uint64, value byte) { fill(t.window(addr, size), value) }

func fill(memory []byte, value byte) {
	const seed = 16 // by hand; from there on, copying doubles what is done
	for i := range memory[:min(len(memory), seed)] {
		memory[i] = value
	}
	for done := seed; done < len(memory); done *= 2 {
		copy(memory[done:], memory[:done])
	}
}

// changed returns the part of memory from the first byte that is not value to
// the last, and its offset. The part is empty if there is no such byte.
func changed(memory []byte, value byte) (offset uint64, part []byte) {
	if bytes.Count(memory, []byte{value}) == len(memory) {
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
