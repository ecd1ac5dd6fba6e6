package lab

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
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

const (
	// followable is the longest failing trace that a page shows as it is, and not shrunk.
	followable = 100
	// pageCalls is the most that a page shows of a clean run.
	pageCalls = 50_000
)

// A change is that of driver/record.c.
type change struct{ Call, Offset, Value uint32 }

// Record makes the recording for a page: of the first mistake among the
// results, or else of the first trace. It also says in a phrase what that is.
func (a *Allocator) Record(ctx context.Context, results []*Result) (*view.Recording, string, error) {
	result := results[max(0, slices.IndexFunc(results, func(r *Result) bool { return r.Mistake != nil }))]
	s := &show{Allocator: a, mistake: result.Mistake, trace: result.Trace.Name, at: map[int]heap.Addr{}}
	j, what := result.run.job, s.trace
	if m := s.mistake; m != nil && m.Calls() > followable && m.Shrunk.Calls() <= pageCalls {
		s.mistake, s.trace, j, what = m.Shrunk, "", m.Shrunk.run.job, s.trace+", shrunk"
	}
	whole := len(j.calls)
	j.calls, j.SweepFrom, j.SweepEvery, j.CheckEvery = j.calls[:min(whole, pageCalls)], 0, 0, 0
	j.Mode, j.Patience = modeRecord, uint64(firstPatience)
	var err error
	if s.run, err = a.run(ctx, j); err != nil {
		return nil, "", err
	}
	s.changes = make([]change, len(s.run.output)/binary.Size(change{}))
	if err := binary.Read(bytes.NewReader(s.run.output), binary.LittleEndian, s.changes); err != nil {
		return nil, "", err
	}
	if s.run.Verdict == noRoomForChanges && s.run.At > 0 {
		s.run.calls = s.run.calls[:s.run.At-1]
	}
	if len(s.run.calls) < whole {
		s.mistake, what = nil, "the start of "+what
	}
	recording, err := view.Record(ctx, a.file, view.Range{}, s.drive)
	return recording, fmt.Sprintf("%s of %s", words.Count(len(s.run.calls), "call"), what), err
}

// A show plays a recorded run to the page's recorder.
type show struct {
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
func (s *show) wordSize() uint64 {
	isUpperTag := func(c change) bool { return c.Offset%8 == 4 && c.Value != 0 && c.Value < lowBase }
	if s.bits == 32 || s.base == lowBase && slices.ContainsFunc(s.changes, isUpperTag) {
		return 4
	}
	return 8
}

func (s *show) drive(ctx context.Context, recorder view.Recorder) (_ *report.Outcome, err error) {
	if s.heap, err = newPlayback(filepath.Base(s.file), s.base, s.run.Limit, s.wordSize(), s.align); err != nil {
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
		if at := heap.Addr(s.run.placed[number].Addr); !s.isRejected(number) && s.call(number).Size > 0 {
			names[at] = call.Target
		}
		s.heap.next = func() (heap.Addr, error) { return s.play(number) }
		err := s.machine.Do(&call, new(machine.Result))
		if _, stopped := errors.AsType[*machine.Stop](err); err != nil && !stopped || ctx.Err() != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	outcome := outcomeOf(s.file, s.mistake)
	outcome.Report.Stats = ledgerOf(s.run.calls).Stats
	outcome.Report.Stats.Footprint, outcome.Report.Stats.PeakFootprint = s.heap.footprint, s.heap.footprint
	return outcome, nil
}

// call returns a call by its number. The allocator's start is the zero Call.
func (s *show) call(number int) Call {
	if number == 0 {
		return Call{}
	}
	return s.run.calls[number-1]
}

func (s *show) isMistake(number int) bool { return s.mistake != nil && number == len(s.run.calls) }

// isRejected reports whether a call gave no block that the driver could take.
func (s *show) isRejected(number int) bool {
	return s.isMistake(number) && !slices.Contains([]verdict{finished, lost, notZero}, s.run.Verdict)
}

func (s *show) callFor(number int) machine.Call {
	c := s.call(number)
	pointer := fmt.Sprint("p", c.Block)
	call := machine.Call{Op: machine.Malloc, Size: c.Size, Ptr: tracker.At(s.at[c.Block]), Target: pointer, Func: s.name(c.Op.String())}
	if !call.Ptr.IsNull() {
		call.PtrName = pointer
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
func (s *show) play(number int) (heap.Addr, error) {
	c, p, result := s.call(number), s.heap, heap.Addr(s.run.placed[number].Addr)
	s.grow(number)
	if old, ok := s.at[c.Block]; ok {
		delete(s.at, c.Block)
		p.release(old)
		p.tell(fmt.Sprintf("p%d, at %v, is handed to the allocator", c.Block, old))
	}
	isPlaced := c.Size > 0 && !s.isRejected(number)
	wasFilled := isPlaced && (s.run.Verdict == finished || !s.isMistake(number))
	var filled uint64
	if wasFilled {
		filled = c.Size
	}
	wrote := s.write(number, result, filled)
	for _, a := range wrote {
		p.mark(a)
	}
	if wasFilled {
		p.fill(result, c.Block, c.Size)
	}
	switch {
	case isPlaced:
		s.at[c.Block] = result
		p.place(result, c.Size)
		p.tell(fmt.Sprintf("the block is the %s at %v%s", words.Count(c.Size, "byte"), result, map[bool]string{true: ", which heapsim fills with its pattern"}[wasFilled]))
	case len(wrote) > 0:
		p.tell("no other word of the heap changes")
	default:
		p.tell("no word of the heap changes")
	}
	if !s.isMistake(number) {
		return result, nil
	}
	s.machine.Tracker.Note(s.mistake.Kind, s.mistake.Addr, s.mistake.Message)
	return 0, tracker.ErrStopped
}

// grow moves the heap's end. Of a segment, the page shows what the run comes to use.
func (s *show) grow(number int) {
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
		p.tell("mem_sbrk gave " + words.Count(by, "byte") + " of them")
	}
}

// write makes a call's changes, but for those of the driver's fill. It returns
// an address in each piece of the heap that they touch.
func (s *show) write(number int, payload heap.Addr, filled uint64) (pieces []heap.Addr) {
	count := 0
	for count < len(s.changes) && int(s.changes[count].Call) == number {
		count++
	}
	changes, p := s.changes[:count], s.heap
	s.changes = s.changes[count:]
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.Offset, b.Offset) })

	size := p.memory.Word
	for len(changes) > 0 {
		offset := uint64(changes[0].Offset) &^ (size - 1)
		a := heap.Addr(s.base + offset)
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], p.memory.Load(a))
		for ; len(changes) > 0 && uint64(changes[0].Offset) < offset+size; changes = changes[1:] {
			binary.LittleEndian.PutUint32(word[uint64(changes[0].Offset)-offset:], changes[0].Value)
		}
		if inside := uint64(a - payload); inside < filled { // the last word of a payload may be only partly the driver's
			copy(word[:], p.memory.Bytes(a, min(size, filled-inside)))
		}
		before := p.memory.Load(a)
		p.write(a, binary.LittleEndian.Uint64(word[:]))
		if start := heap.Addr(p.pieceAt(a).Chunk); before != p.memory.Load(a) && (len(pieces) == 0 || pieces[len(pieces)-1] != start) {
			pieces = append(pieces, start)
		}
	}
	return pieces
}
