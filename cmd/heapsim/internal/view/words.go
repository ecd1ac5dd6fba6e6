package view

import (
	"math/bits"
	"strconv"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

// window returns how many bytes to record at the start of each part of a new
// chunk. The part's last word is recorded too. So a large block costs no more
// than a small one, and in a large heap each costs less.
func (t *tables) window() uint64 {
	if t.chunks.Len() > 2000 {
		return 2 * t.layout.Word
	}
	return 16 * t.layout.Word
}

// word is what the page has been told of one word of the arena. It takes a word
// that it has not been told of to be zero.
type word struct {
	value  uint64
	isHead bool
}

// wordLines holds words by their addresses. Neighbours share a line, since they
// are used together, and one lookup then serves several.
type wordLines struct {
	lines  map[uint64]*wordLine
	shift  int // from an address to the number of a word
	latest *wordLine
	number uint64 // of that line
}

type wordLine struct {
	values [perLine]uint64
	heads  [perLine]bool
}

const perLine = 8

func newWordLines(wordSize uint64) wordLines {
	return wordLines{lines: map[uint64]*wordLine{}, shift: bits.TrailingZeros64(wordSize)}
}

func (w *wordLines) get(addr uint64) word {
	line, i := w.lineOf(addr)
	return word{line.values[i], line.heads[i]}
}

func (w *wordLines) set(addr uint64, to word) {
	line, i := w.lineOf(addr)
	line.values[i], line.heads[i] = to.value, to.isHead
}

func (w *wordLines) lineOf(addr uint64) (line *wordLine, index uint64) {
	i := addr >> w.shift
	if w.latest == nil || i/perLine != w.number {
		if w.number, w.latest = i/perLine, w.lines[i/perLine]; w.latest == nil {
			w.latest = new(wordLine)
			w.lines[w.number] = w.latest
		}
	}
	return w.latest, i % perLine
}

// setWord gives the value in hexadecimal, since JavaScript's numbers stop at 53
// bits. A head comes in a list with its size and its flags.
func (t *tables) setWord(table table, addr uint64, w word) {
	t.words.set(addr, w)
	out, head := t.log.begin(table, addr), chunk.Tag(w.value)
	if !w.isHead {
		t.log.end(text(strconv.AppendUint(out.raw(`"`), w.value, 16)).raw(`"`))
		return
	}
	out = text(strconv.AppendUint(out.raw(`["`), w.value, 16)).raw(`",`).number(t.layout.SizeIn(head))
	for _, flag := range t.description.Flags {
		out = strconv.AppendBool(out.raw(","), head&flag.Bit != 0)
	}
	t.log.end(out.raw("]"))
}

// write records a tag or link that the allocator wrote.
func (t *tables) write(e event.Wrote) {
	addr, isHead := uint64(e.Addr), e.Field == chunk.Head || e.Field == chunk.BlockHeader || e.Field == chunk.BlockFooter
	if t.words.get(addr).value != e.Old {
		t.setWord(wordTable, addr, word{value: e.Old})
	}
	t.setWord(wroteTable, addr, word{value: e.New, isHead: isHead})
	t.upcoming[addr] = e.New
}

// readChunk records those words of a chunk that the page shows.
func (t *tables) readChunk(start uint64, c *shownChunk) {
	size := t.layout.Word
	for _, part := range c.parts {
		end := start + part.size
		addr, last := start&^(size-1), (end-1)&^(size-1)
		for ; addr < min(last, start+c.window); addr += size {
			t.read(addr, false)
		}
		t.read(last, part.isHead)
		start = end
	}
}

// read records one word, if it is news. The arena is as the whole call left it,
// so a word that the allocator writes is taken from the events instead.
func (t *tables) read(addr uint64, isHead bool) {
	value, isUpcoming := t.upcoming[addr]
	if !isUpcoming {
		value, _ = t.memory.Peek(heap.Addr(addr))
	}
	switch old := t.words.get(addr); {
	case t.store.low < addr+t.layout.Word && addr < t.store.high:
		t.setWord(wroteTable, addr, word{value, isHead})
	case value != old.value || isHead && !old.isHead:
		t.setWord(wordTable, addr, word{value: value, isHead: isHead})
	}
}

// readStore records the bytes that the program itself wrote in this step.
func (t *tables) readStore() {
	addr, size := t.step.Call.Ptr.Addr(), t.step.Size
	if _, err := t.machine.Heap.Bytes(addr, size); err != nil || size == 0 {
		return
	}
	t.store.low, t.store.high = uint64(addr), uint64(addr)+size
	t.chunks.overlapping(t.store.low-t.layout.Word, t.store.high, t.readChunk) // a chunk may show the word after it too
	t.store.low, t.store.high = 0, 0
}
