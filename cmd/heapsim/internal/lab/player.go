package lab

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// A player plays a recorded run to the page's recorder.
type player struct {
	*Allocator
	run     *run
	changes []change // those still to come
	mistake *Mistake // that the last call makes
	trace   string   // "" for shrunk calls

	heap    *playback
	machine *machine.Machine
	at      map[int]heap.Addr // where each live block is
}

// wordSize is that of the student's tags. Where a pointer has 8 bytes, 4-byte
// tags give themselves away as small numbers in the upper half of a word.
func (s *player) wordSize() uint64 {
	isUpperTag := func(c change) bool { return c.Offset%8 == 4 && c.Value != 0 && c.Value < 0x80 } // no byte of the pattern is
	if s.bits == 32 || s.base == lowBase && slices.ContainsFunc(s.changes, isUpperTag) {
		return 4
	}
	return 8
}

func (s *player) drive(ctx context.Context, recorder *view.Recorder) (_ *report.Outcome, err error) {
	if s.heap, err = newPlayback(fmt.Sprintf("%s · %d-bit · align %d", s.course, s.bits, s.align), s.base, s.run.Limit, s.wordSize(), s.align); err != nil {
		return nil, err
	}
	if s.machine, err = machine.Around(s.trace, s.heap, machine.Settings{Raw: true}); err != nil {
		return nil, err
	}
	defer s.machine.Close()
	names := map[heap.Addr]string{}
	s.machine.Name = func(p tracker.Ptr) string { return names[p.Addr()] }
	recorder.Watch(s.machine)

	for number := range len(s.run.calls) + 1 {
		call := s.callFor(number)
		if at := heap.Addr(s.run.placed[number].Addr); !s.isRejected(number) && s.run.call(number).Size > 0 {
			names[at] = call.Target
		}
		s.heap.next = func() (heap.Addr, error) { return s.play(number) }
		err := s.machine.Do(&call, new(machine.Result))
		if _, stopped := errors.AsType[*machine.Stop](err); err != nil && !stopped || ctx.Err() != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	return outcomeOf(s.file, s.mistake, statsOf(s.run.calls, s.heap.footprint)), nil
}

func (s *player) isMistake(number int) bool { return s.mistake != nil && number == len(s.run.calls) }

// isRejected reports whether a call gave no block that the driver could take.
func (s *player) isRejected(number int) bool {
	return s.isMistake(number) && !slices.Contains([]verdict{finished, lost, notZero}, s.run.Verdict)
}

func (s *player) callFor(number int) machine.Call {
	c := s.run.call(number)
	call := machine.Call{Op: machine.Malloc, Size: c.Size, Ptr: tracker.At(s.at[c.Block]), Target: c.pointer(), Func: s.name(c.Op.String())}
	if !call.Ptr.IsNull() {
		call.PtrName = c.pointer()
	}
	switch c.Op {
	case trace.Malloc:
	case trace.Calloc:
		call.Op, call.Count, call.Size = machine.Calloc, c.Count, c.Size/c.Count
	case trace.Realloc:
		call.Op = machine.Realloc
	case trace.Free:
		call.Op, call.Target = machine.Free, ""
	default: // the start is shown as the one call that returns nothing
		call = machine.Call{Op: machine.Free, Func: s.name("init"), Ptr: tracker.At(heap.Addr(s.base)), PtrName: "void"}
		if s.hasSegment {
			call.PtrName = "heap_start, heap_size"
		}
	}
	if s.trace != "" && c.Line != 0 {
		call.Line, call.Site = c.Line, tracker.Line(c.Line)
	}
	if s.isMistake(number) {
		call.Site = s.machine.Tracker.Site(s.mistake.At...)
	}
	return call
}

// play tells what one call did. The order of its writes is not known, so they go by address.
func (s *player) play(number int) (heap.Addr, error) {
	c, p, result := s.run.call(number), s.heap, heap.Addr(s.run.placed[number].Addr)
	if old, ok := s.at[c.Block]; ok {
		delete(s.at, c.Block)
		p.release(old)
		p.tell(fmt.Sprintf("p%d, at %v, is handed to the allocator", c.Block, old))
	}
	s.grow(number)
	isPlaced := c.Size > 0 && !s.isRejected(number)
	var filled uint64
	if isPlaced && (s.run.Verdict == finished || !s.isMistake(number)) {
		filled = c.Size
	}
	s.write(s.takeWords(number, result, filled))
	if isPlaced {
		s.at[c.Block] = result
		p.fill(result, c.Block, filled)
		p.place(result, c.Size)
		p.tell(fmt.Sprintf("its payload is the %s at %v", words.Count(c.Size, "byte"), result))
	}
	if !s.isMistake(number) {
		return result, nil
	}
	s.machine.Tracker.Note(s.mistake.Kind, s.mistake.Addr, s.mistake.Message)
	return 0, tracker.ErrStopped
}

// grow moves the heap's end. Of a segment, the page shows what the run comes to use.
func (s *player) grow(number int) {
	p := s.heap
	if p.footprint = s.run.placed[number].HeapSize; number == int(s.run.At) {
		p.footprint = s.run.HeapSize
	}
	const beyond = 256
	switch size := p.footprint; {
	case s.hasSegment && number == 0:
		p.grow(min(chunk.RoundUp(s.run.HeapSize+beyond, beyond), s.run.Limit))
		p.tell("that is the start of a segment of " + words.Count(s.run.Limit, "byte"))
	case !s.hasSegment && size > p.segment.Size:
		by := size - p.segment.Size
		p.grow(size)
		p.tell("mem_sbrk has just added " + words.Count(by, "byte"))
	}
}

// A store is a word's new value.
type store struct {
	addr  heap.Addr
	value uint64
}

// takeWords returns the words that a call changed, without the driver's filling of its payload.
func (s *player) takeWords(number int, payload heap.Addr, filled uint64) (stores []store) {
	count := 0
	for count < len(s.changes) && int(s.changes[count].Call) == number {
		count++
	}
	changes, memory := s.changes[:count], &s.heap.memory
	s.changes = s.changes[count:]
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.Offset, b.Offset) })

	for len(changes) > 0 {
		offset := uint64(changes[0].Offset) &^ (memory.Word - 1)
		a := heap.Addr(s.base + offset)
		word := binary.LittleEndian.AppendUint64(nil, memory.Load(a))
		for ; len(changes) > 0 && uint64(changes[0].Offset) < offset+memory.Word; changes = changes[1:] {
			binary.LittleEndian.PutUint32(word[uint64(changes[0].Offset)-offset:], changes[0].Value)
		}
		if inside := uint64(a - payload); inside < filled { // a payload's last word may be only partly the driver's
			copy(word, memory.Bytes(a, min(memory.Word, filled-inside)))
		}
		if value := binary.LittleEndian.Uint64(word); value != memory.Load(a) {
			stores = append(stores, store{a, value})
		}
	}
	return stores
}

// write gives each word a sentence, but sums up the rest of a long run, such as a memset.
func (s *player) write(stores []store) {
	const shown = 40
	p, untold := s.heap, 0
	var previous heap.ChunkInfo
	if len(stores) == 0 {
		p.tell("it changes no word outside its own payload")
	}
	for i, w := range stores {
		old, span := p.memory.Load(w.addr), p.spanAt(w.addr)
		p.write(w.addr, w.value)
		if i+1 == len(stores) || stores[i+1].addr >= heap.Addr(span.Next()) {
			p.mark(w.addr) // which shows the gap's new words
		}
		entersPayload := span.State == chunk.Live && span != previous
		if previous = span; i >= shown && (!entersPayload || i-untold >= 2*shown) {
			untold++
			continue
		}
		sentence := fmt.Sprintf("the word at %v goes from %#x to %#x", w.addr, old, w.value)
		if span.State == chunk.Live {
			sentence += ", in " + s.machine.Label(heap.Addr(span.Chunk))
		} else if w.addr >= p.segment.End() && !s.hasSegment {
			sentence += ", past the end of the heap"
		}
		p.tell(sentence)
	}
	if untold > 0 {
		p.tell("it changes " + words.Count(untold, "more word"))
	}
}
