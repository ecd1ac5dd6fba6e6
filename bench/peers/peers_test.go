package peers

import (
	"testing"

	arrow "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
	modernc "modernc.org/memory"

	"github.com/heapsim/heapsim/bench"
	"github.com/heapsim/heapsim/bench/workload"
	"github.com/heapsim/heapsim/tracker"
)

// root is the top of the repository.
const root = "../.."

func BenchmarkHeap(b *testing.B) {
	glibc := newDriver(b)
	workload.Each(b, workload.All(root), func(b *testing.B, w *workload.Workload) {
		b.Run("heapsim", func(b *testing.B) { bench.Heap(b, w, bench.NewHeap(b, bench.RoomFor(w))) })
		b.Run("glibc", func(b *testing.B) { glibc.time(b, w) })
		b.Run("glibc-uncached", func(b *testing.B) { // which coalesces and checks on every free, as heapsim does
			b.Setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0")
			glibc.time(b, w)
		})
		b.Run("modernc", func(b *testing.B) { timeModernc(b, w) })
		b.Run("make", func(b *testing.B) { timeMake(b, w) })
	})
}

func BenchmarkTracker(b *testing.B) {
	plain, sanitized := newDriver(b), newDriver(b, "-fsanitize=address")
	workload.Each(b, workload.All(root), func(b *testing.B, w *workload.Workload) {
		b.Run("heapsim", func(b *testing.B) {
			bench.Tracker(b, w, bench.NewTracker(b, tracker.Options{Heap: bench.RoomFor(w)}))
		})
		b.Run("arrow", func(b *testing.B) { timeArrow(b, w) })
		b.Run("asan", func(b *testing.B) { sanitized.time(b, w) })
		b.Run("valgrind", func(b *testing.B) { plain.time(b, w, tool(b, "valgrind"), "--quiet") })
	})
}

// None of the Go peers has a memalign, so for them it is a malloc.

func timeModernc(b *testing.B, w *workload.Workload) {
	var allocator modernc.Allocator
	slots := make([]uintptr, w.Slots)
	w.Time(b, func(calls []workload.Call) (err error) {
		for _, c := range calls {
			switch p := &slots[c.Slot]; c.Op {
			case workload.Malloc, workload.Memalign:
				*p, err = allocator.UintptrMalloc(int(c.Size))
			case workload.Free:
				err = allocator.UintptrFree(*p)
			case workload.Realloc:
				*p, err = allocator.UintptrRealloc(*p, int(c.Size))
			case workload.Calloc:
				*p, err = allocator.UintptrCalloc(int(c.Size))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	require.NoError(b, allocator.Close())
}

func timeMake(b *testing.B, w *workload.Workload) {
	slots := make([][]byte, w.Slots)
	w.Time(b, func(calls []workload.Call) error {
		for _, c := range calls {
			switch p := &slots[c.Slot]; {
			case c.Op == workload.Free:
				*p = nil
			case c.Op != workload.Realloc:
				*p = make([]byte, c.Size)
			case c.Size <= uint64(cap(*p)):
				*p = (*p)[:c.Size]
			default:
				*p = append(*p, make([]byte, int(c.Size)-len(*p))...)
			}
		}
		return nil
	})
}

func timeArrow(b *testing.B, w *workload.Workload) {
	allocator := arrow.NewCheckedAllocator(arrow.NewGoAllocator())
	slots := make([][]byte, w.Slots)
	w.Time(b, func(calls []workload.Call) error {
		for _, c := range calls {
			switch p := &slots[c.Slot]; c.Op {
			case workload.Free:
				allocator.Free(*p)
				*p = nil
			case workload.Realloc:
				*p = allocator.Reallocate(int(c.Size), *p)
			default:
				*p = allocator.Allocate(int(c.Size))
			}
		}
		return nil
	})
}
