package system

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
)

func newSystem(size, limit uint64) System {
	return New(Arena{Bytes: make([]byte, size), size: size}, limit, new(chunk.Memory), chunk.NewLayout(32, 8, false))
}

func TestTheLimitCountsWhatIsHeldAtOnce(t *testing.T) {
	s := newSystem(100*PageSize, 5*PageSize)
	require.NotZero(t, s.Sbrk(PageSize))
	first := s.Mmap(2 * PageSize)
	require.Zero(t, s.Mmap(3*PageSize))
	require.Zero(t, s.Mremap(first, 2*PageSize, 5*PageSize))
	moved := s.Mremap(first, 2*PageSize, 4*PageSize)
	require.NotContains(t, []chunk.Addr{0, first}, moved)
	require.Zero(t, s.Sbrk(8))
	s.Munmap(moved, 4*PageSize)
	s.LowerBreak(PageSize)
	require.NotZero(t, s.Sbrk(5*PageSize))
	require.Zero(t, s.Sbrk(8))
}

// pageTable is the plainest possible system: a flag for each page.
type pageTable []bool

func (mapped pageTable) free(first, count int) bool {
	return first+count <= len(mapped) && !slices.Contains(mapped[first:first+count], true)
}

func (mapped pageTable) set(first, count int, value bool) {
	for i := range count {
		mapped[first+i] = value
	}
}

// mmap returns the first page of the new mapping, or 0.
func (mapped pageTable) mmap(count int) int {
	for first := len(mapped) - count; first >= chunk.Reserved/PageSize; first-- {
		if mapped.free(first, count) {
			mapped.set(first, count, true)
			return first
		}
	}
	return 0
}

func (mapped pageTable) mremap(first, old, count int) int {
	if count <= old || mapped.free(first+old, count-old) {
		mapped.set(first, old, false)
		mapped.set(first, count, true)
		return first
	}
	moved := mapped.mmap(count)
	if moved != 0 {
		mapped.set(first, old, false)
	}
	return moved
}

func TestMappingsAgreeWithAPageTable(t *testing.T) {
	const pages = 300
	s, model := newSystem(pages*PageSize, 0), make(pageTable, pages)
	addr := func(page int) chunk.Addr { return chunk.Addr(page * PageSize) }
	size := func(count int) uint64 { return uint64(count * PageSize) }
	random := rand.New(rand.NewPCG(1, 2))
	type mapping struct{ first, count int }
	var held []mapping
	for range 5000 {
		count, i := 1+random.IntN(9), random.IntN(len(held)+1)
		switch action := random.IntN(5); {
		case action < 2 || i == len(held):
			first := model.mmap(count)
			require.Equal(t, addr(first), s.Mmap(size(count)))
			if first != 0 {
				held = append(held, mapping{first, count})
			}
		case action < 3:
			first := model.mremap(held[i].first, held[i].count, count)
			require.Equal(t, addr(first), s.Mremap(addr(held[i].first), size(held[i].count), size(count)))
			if first != 0 {
				held[i] = mapping{first, count}
			}
		default:
			model.set(held[i].first, held[i].count, false)
			s.Munmap(addr(held[i].first), size(held[i].count))
			held = slices.Delete(held, i, i+1)
		}
		first := random.IntN(pages - count)
		require.Equal(t, !slices.Contains(model[first:first+count], false), s.Owns(addr(first), size(count)))
	}
}

func TestTheBreakAndTheMappingsStopAtEachOther(t *testing.T) {
	s := newSystem(chunk.Reserved+4*PageSize, 0)
	require.Equal(t, chunk.Addr(chunk.Reserved), s.Sbrk(PageSize+8))
	require.Zero(t, s.Mmap(3*PageSize))
	require.NotZero(t, s.Mmap(2*PageSize))
	require.Zero(t, s.Sbrk(PageSize))
	require.False(t, s.Owns(chunk.Reserved, 4*PageSize))
	require.NotZero(t, s.Sbrk(PageSize-8))
	require.True(t, s.Owns(chunk.Reserved, 4*PageSize))
}
