package heap_test

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

func TestEventsOfASplit(t *testing.T) {
	h := newHeap(t, heap.Options{})
	big := malloc(t, h, 600)
	malloc(t, h, 8)
	free(t, h, big)
	var events []event.Event
	h.Observe(func(ev event.Event) { events = append(events, ev) })
	malloc(t, h, 20)

	whole, bin := chunk.Span{Chunk: 0x10000, Size: 608}, bins.FirstTree+2
	assert.Equal(t, []event.Event{
		event.Requested{Bytes: 20, Need: 24},
		decision.Missed{Source: decision.FromExactBin, Bin: 3},
		bins.Searching{Bin: bin, Stage: bins.NextBin},
		bins.Examined{Span: whole, Need: 24, Best: true},
		decision.Chose{Span: whole, Source: decision.FromTree},
		event.Wrote{Chunk: bin.Head(), Field: chunk.Left, Addr: 0x1890, Old: 0x10000, New: 0},
		event.Unlisted{Span: whole, List: int(bin), Emptied: true},
		event.Split{Whole: whole, Low: 24},
		event.Wrote{Chunk: 0x10000, Field: chunk.Head, Addr: 0x10004, Old: 608 | 1, New: 24 | 3},
		event.Marked{Span: chunk.Span{Chunk: 0x10000, Size: 24}, State: heap.Live},
		event.Wrote{Chunk: 0x10018, Field: chunk.Head, Addr: 0x1001c, Old: 2, New: 584 | 1}, // where the bin index was
		event.Wrote{Chunk: 0x10260, Field: chunk.PrevFoot, Addr: 0x10260, Old: 608, New: 584},
		event.Marked{Span: chunk.Span{Chunk: 0x10018, Size: 584}, State: heap.DV},
	}, events)
}

// Applying the events to a copy of the arena must give the arena.
func TestEventsReportEveryWrite(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		w := newWorkload(t, options, 7)
		arena, layout := w.h.Options().Memory, w.h.Layout()
		mirror := slices.Clone(arena)
		w.h.Observe(func(ev event.Event) {
			switch e := ev.(type) {
			case event.Wrote:
				word := mirror[e.Addr:][:layout.Word]
				require.Equal(t, binary.LittleEndian.AppendUint64(nil, e.Old)[:layout.Word], word)
				copy(word, binary.LittleEndian.AppendUint64(nil, e.New))
			case event.Copied:
				copy(mirror[e.To:][:e.Size], mirror[e.From:])
			case event.Zeroed:
				clear(mirror[e.Addr:][:e.Size])
			case event.SystemCall:
				if e.Addr != 0 && (e.Call == event.Mmap || e.Call == event.Mremap) {
					kept := min(e.OldSize, e.Size)
					copy(mirror[e.Addr:][:kept], mirror[e.OldAddr:])
					clear(mirror[e.Addr:][kept:e.Size])
				}
			}
		})
		for range 600 {
			checked := false
			w.afterCall = func() {
				require.True(t, checked || bytes.Equal(arena, mirror))
				checked = true
			}
			w.step()
			copy(mirror, arena)
		}
	})
}

// Marked and SystemCall alone must be enough to keep a map of the heap.
func TestEventsKeepAMapOfTheHeap(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		w := newWorkload(t, options, 8)
		known := map[chunk.Span]heap.State{}
		forget := func(start heap.Addr, size uint64) {
			maps.DeleteFunc(known, func(s chunk.Span, _ heap.State) bool {
				return heap.Addr(s.Chunk) < start+heap.Addr(size) && start < heap.Addr(s.Next())
			})
		}
		w.h.Observe(func(ev event.Event) {
			switch e := ev.(type) {
			case event.Marked:
				forget(heap.Addr(e.Chunk), e.Size)
				known[e.Span] = e.State
			case event.SystemCall:
				if e.Call == event.Munmap {
					forget(e.Addr, e.Size)
				} else if e.Call == event.Mremap && e.Addr != 0 {
					forget(e.OldAddr, e.OldSize)
				}
			}
		})
		for i := range 1000 {
			w.step()
			walked := map[chunk.Span]heap.State{}
			for c, fault := range w.h.Chunks() {
				require.Nil(t, fault)
				walked[c.Span] = c.State
			}
			require.True(t, maps.Equal(walked, known), "call %d", i)
		}
	})
}

func TestUnobservedCallsAllocateNothing(t *testing.T) {
	h := newHeap(t, heap.Options{})
	var pointers [6]heap.Addr
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		for i, size := range [...]uint64{20, 700, 300 << 10, 90, 400 << 10, 5000} {
			pointers[i], _ = h.Malloc(size)
		}
		pointers[1], _ = h.Realloc(pointers[1], 9000)
		for _, p := range pointers {
			_ = h.Free(p)
		}
	}))
}
