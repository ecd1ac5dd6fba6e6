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
	"github.com/heapsim/heapsim/heap"
)

func TestEventsOfASplit(t *testing.T) {
	h := newHeap(t, heap.Options{})
	big := malloc(t, h, 600)
	malloc(t, h, 8)
	free(t, h, big)
	var events []chunk.Event
	h.Observe(func(event chunk.Event) { events = append(events, event) })
	malloc(t, h, 20)

	whole, bin := chunk.Span{Chunk: 0x10000, Size: 608}, bins.FirstTree+2
	assert.Equal(t, []chunk.Event{
		heap.Requested{Bytes: 20, Need: 24},
		heap.Missed{Source: heap.FromExactBin, Bin: 3},
		bins.Searching{Bin: bin, Stage: bins.NextBin},
		bins.Examined{Span: whole, Need: 24, Best: true},
		heap.Chose{Span: whole, Source: heap.FromTree},
		chunk.Wrote{Chunk: bin.Head(), Field: chunk.Left, Old: 0x10000, New: 0},
		bins.Removed{Span: whole, Bin: bin, Emptied: true},
		heap.Split{Whole: whole, Low: 24},
		chunk.Wrote{Chunk: 0x10000, Field: chunk.Head, Old: 608 | 1, New: 24 | 3},
		heap.Marked{Span: chunk.Span{Chunk: 0x10000, Size: 24}, State: heap.Live},
		chunk.Wrote{Chunk: 0x10018, Field: chunk.Head, Old: 2, New: 584 | 1}, // where the bin index was
		chunk.Wrote{Chunk: 0x10260, Field: chunk.PrevFoot, Old: 608, New: 584},
		heap.Marked{Span: chunk.Span{Chunk: 0x10018, Size: 584}, State: heap.DV},
	}, events)
}

// Applying the events to a copy of the arena must give the arena.
func TestEventsReportEveryWrite(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		w := newWorkload(t, options, 7)
		arena, layout := w.h.Options().Memory, w.h.Layout()
		mirror := slices.Clone(arena)
		w.h.Observe(func(event chunk.Event) {
			switch e := event.(type) {
			case chunk.Wrote:
				word := mirror[layout.FieldAddr(e.Chunk, e.Field):][:layout.Word]
				require.Equal(t, binary.LittleEndian.AppendUint64(nil, e.Old)[:layout.Word], word)
				copy(word, binary.LittleEndian.AppendUint64(nil, e.New))
			case heap.Copied:
				copy(mirror[e.To:][:e.Size], mirror[e.From:])
			case heap.Zeroed:
				clear(mirror[e.Addr:][:e.Size])
			case heap.SystemCall:
				if e.Addr != 0 && (e.Call == heap.Mmap || e.Call == heap.Mremap) {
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
		w.h.Observe(func(event chunk.Event) {
			switch e := event.(type) {
			case heap.Marked:
				forget(heap.Addr(e.Chunk), e.Size)
				known[e.Span] = e.State
			case heap.SystemCall:
				if e.Call == heap.Munmap {
					forget(e.Addr, e.Size)
				} else if e.Call == heap.Mremap && e.Addr != 0 {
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
