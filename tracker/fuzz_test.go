package tracker_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// FuzzMisuse makes any call with any pointer, live or not, and writes around
// them unchecked. Each four bytes of input are one step. Nothing may panic or
// hang, and the statistics must agree with the records.
func FuzzMisuse(f *testing.F) {
	for seed := range 200 {
		program := make([]byte, 600)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(program)
		f.Add(uint8(seed), program)
	}
	arena := make([]byte, 256<<10)
	f.Fuzz(func(t *testing.T, variant uint8, program []byte) {
		clear(arena)
		bit := func(n int) int { return int(variant >> n & 1) }
		mem := newTracker(t, tracker.Options{
			Heap:  heap.Options{Version: []heap.Version{heap.V283, heap.V286}[bit(0)], Bits: 32 << bit(1), Footers: bit(2) == 1, Memory: arena},
			Guard: -bit(3), Quarantine: uint64(bit(4)) * 600, FillFreed: byte(bit(5)), FillNew: byte(bit(5)), History: 4 * bit(6),
		})
		mem.Heap().Mallopt(heap.MmapThreshold, 6<<10)
		mem.Heap().Mallopt(heap.TrimThreshold, 4<<10)
		pointers := []tracker.Ptr{{}}
		for step := range slices.Chunk(program[:len(program)&^3], 4) {
			if p := misuse(mem, step, pointers); !p.IsNull() {
				pointers = append(pointers, p)
			}
		}
		report := mem.ReportWith(tracker.ReportOptions{Roots: slices.Values(pointers[:len(pointers)/2])})
		require.NotEmpty(t, report.String())
		var bytes uint64
		for _, leak := range report.Leaks {
			bytes += leak.Size
		}
		require.Equal(t, []uint64{report.Stats.ActiveBlocks, report.Stats.ActiveBytes}, []uint64{uint64(len(report.Leaks)), bytes})
	})
}

func misuse(mem *tracker.Tracker, step []byte, pointers []tracker.Ptr) (result tracker.Ptr) {
	recent := func(choice byte) tracker.Ptr { return pointers[len(pointers)-1-int(choice%16)%len(pointers)] }
	p, size := recent(step[1]), uint64(step[2])<<(step[3]%7)
	if step[1] > 200 {
		p = tracker.At(p.Addr())
	}
	near := p.Add(int64(int8(step[2])))
	switch step[0] % 24 {
	case 0, 1, 2, 3, 4, 5:
		result, _ = mem.Malloc(size)
	case 6:
		result, _ = mem.Memalign(1<<(step[1]%12), size)
	case 7, 8:
		result, _ = mem.Realloc(p, size)
	case 9, 10, 11, 12, 13:
		_ = mem.Free(p)
	case 14:
		_ = mem.Free(near)
	case 15:
		_ = mem.Memset(near, step[3], uint64(step[3]%32))
	case 16:
		_ = mem.WritePtr(near, recent(step[3]).Add(-8))
	case 17:
		result, _ = mem.ReadPtr(near)
	case 18:
		_ = mem.Memcpy(near, recent(step[3]), size)
	case 19:
		_, _ = mem.UsableSize(p)
	case 20:
		mem.Check()
	case 21:
		mem.Heap().Sbrk(uint64(step[2]))
	default:
		if memory, err := mem.Bytes(p.Add(4*int64(int8(step[2])/8)), 1); err == nil {
			memory[0] = step[3]
		}
	}
	return result
}
