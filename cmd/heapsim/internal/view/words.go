package view

import (
	"strconv"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
)

// window returns how many bytes to record at the start of each part of a new
// chunk. The part's last word is recorded too. So a large block costs no more
// than a small one, and in a large heap each costs less.
func (b *board) window() uint64 {
	if len(b.chunks.starts) > 2000 {
		return 2 * b.layout.Word
	}
	return 16 * b.layout.Word
}

// word is what the page has been told of one word of the arena. It takes a word
// that it has not been told of to be zero.
type word struct {
	value  uint64
	isHead bool
}

// encoded returns the value in hexadecimal, since JavaScript's numbers stop at
// 53 bits. A head comes with its size and its flags.
func (w word) encoded() []any {
	digits := strconv.FormatUint(w.value, 16)
	if tag := chunk.Tag(w.value); w.isHead {
		return []any{digits, tag.Size(), tag.InUse(), tag.PrevInUse()}
	}
	return []any{digits}
}

func (b *board) fieldAddr(c chunk.Chunk, field chunk.Field) uint64 {
	return uint64(b.layout.FieldAddr(c, field))
}

// write records a tag or link that the allocator wrote.
func (b *board) write(e event.Wrote) {
	addr, isHead := b.fieldAddr(e.Chunk, e.Field), e.Field == chunk.Head
	if b.words[addr].value != e.Old {
		b.setWord(wordTable, addr, word{value: e.Old})
	}
	b.setWord(wroteTable, addr, word{value: e.New, isHead: isHead})
	b.upcoming[addr] = e.New
}

func (b *board) setWord(table string, addr uint64, w word) {
	b.words[addr] = w
	b.log = append(b.log, change{table, addr, w.encoded()})
}

// readChunk records those words of a chunk that the page shows.
func (b *board) readChunk(start uint64) {
	size, p := b.layout.Word, b.chunks.at[start]
	for _, part := range p.Parts {
		end := start + part[1].(uint64)
		addr, last := start&^(size-1), (end-1)&^(size-1)
		for ; addr < min(last, start+p.Window); addr += size {
			b.read(addr, false)
		}
		b.read(last, part[0] == chunk.Head.String())
		start = end
	}
}

// read records one word, if it is news. The arena is as the whole call left it,
// so a word that the allocator writes is taken from the events instead.
func (b *board) read(addr uint64, isHead bool) {
	value, isUpcoming := b.upcoming[addr]
	if !isUpcoming {
		// As the last field of a chunk, even the arena's last word can be read.
		value, _ = b.machine.Dlmalloc.Word(chunk.Chunk(addr-b.fieldAddr(0, chunk.Index)), chunk.Index)
	}
	switch old := b.words[addr]; {
	case b.store.low < addr+b.layout.Word && addr < b.store.high:
		b.setWord(wroteTable, addr, word{value, isHead})
	case value != old.value || isHead && !old.isHead:
		b.setWord(wordTable, addr, word{value: value, isHead: isHead})
	}
}

// readStore records the bytes that the program itself wrote in this step.
func (b *board) readStore() {
	addr, size := b.step.Call.Ptr.Addr(), b.step.Size
	if _, err := b.machine.Heap.Bytes(addr, size); err != nil || size == 0 {
		return
	}
	b.store.low, b.store.high = uint64(addr), uint64(addr)+size
	from, to := b.chunks.overlapping(b.store.low-b.layout.Word, b.store.high) // a chunk shows the word after it too
	for _, start := range b.chunks.starts[from:to] {
		b.readChunk(start)
	}
	b.store.low, b.store.high = 0, 0
}
