package heap_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// specimen is a sound 32-bit heap with one of everything, ready to be damaged.
type specimen struct {
	*heap.Heap
	t     *testing.T
	arena []byte

	live, second            chunk.Chunk // the first two chunks, both live
	small, smallFront       chunk.Chunk // 48 bytes each, in small bin 6
	root, left, right, mate chunk.Chunk // tree bin 2; mate is in the root's ring
	dv, record, fence, top  chunk.Chunk
	mapped                  chunk.Chunk
}

func newSpecimen(t *testing.T, footers bool) *specimen {
	s := &specimen{t: t, arena: make([]byte, 1<<20)}
	s.Heap = newHeap(t, heap.Options{Memory: s.arena, Footers: footers})
	layout := s.Layout()
	sized := func(size uint64) chunk.Chunk { return layout.ChunkOf(malloc(t, s.Heap, size-layout.Overhead)) }
	apart := func(size uint64) chunk.Chunk { defer sized(16); return sized(size) }
	release := func(chunks ...chunk.Chunk) {
		for _, c := range chunks {
			free(t, s.Heap, layout.Payload(c))
		}
	}
	s.live, s.second = sized(32), sized(32)
	s.small, s.smallFront = apart(48), apart(48)
	s.root, s.left, s.right, s.mate = apart(600), apart(520), apart(700+4), apart(600)
	victim := apart(200)
	release(victim)
	sized(64)
	s.dv = s.DV().Chunk
	s.Sbrk(64)
	sized(8000)
	s.top, s.mapped = s.Top().Chunk, sized(300<<10)
	release(s.small, s.smallFront, s.root, s.left, s.right, s.mate)
	for c, fault := range s.Chunks() {
		require.Nil(t, fault)
		if c.State == heap.Record {
			s.record, s.fence = c.Chunk, c.Next()
		}
	}
	require.Empty(t, s.Check())
	return s
}

func (s *specimen) get(c chunk.Chunk, f chunk.Field) uint64 {
	value, ok := s.Word(c, f)
	require.True(s.t, ok)
	return value
}

func (s *specimen) next(c chunk.Chunk) chunk.Chunk { return c.Plus(s.get(c, chunk.Head) &^ 7) }

// word is one field of one chunk.
type word struct {
	chunk chunk.Chunk
	field chunk.Field
}

func (s *specimen) set(c chunk.Chunk, f chunk.Field, value uint64) word {
	binary.LittleEndian.PutUint32(s.arena[s.Layout().FieldAddr(c, f):], uint32(value))
	return word{c, f}
}

func (s *specimen) flip(c chunk.Chunk, f chunk.Field, bits uint64) word {
	return s.set(c, f, s.get(c, f)^bits)
}

func (s *specimen) link(c chunk.Chunk, f chunk.Field, to chunk.Chunk) word {
	return s.set(c, f, uint64(to))
}

// resize changes a free chunk's size in its head only.
func (s *specimen) resize(c chunk.Chunk, size uint64) word { return s.set(c, chunk.Head, size|1) }

// forgeFree makes the tags around a live chunk say that it is free.
func (s *specimen) forgeFree(c chunk.Chunk) word {
	next := s.next(c)
	s.set(next, chunk.PrevFoot, uint64(next-c))
	s.flip(next, chunk.Head, 1)
	return s.flip(c, chunk.Head, 2)
}

func TestEachRuleOfCheckFires(t *testing.T) {
	smallHead, treeHead := bins.For(48).Head(), bins.For(600).Head()
	rules := []struct {
		expected string // part of the fault's sentence
		footers  bool
		damage   func(s *specimen) word // returns the word to be blamed
	}{
		{expected: "a size from 16 to", damage: func(s *specimen) word { return s.set(s.second, chunk.Head, 3) }},
		{expected: "a size from 16 to", damage: func(s *specimen) word { return s.set(s.second, chunk.Head, 1<<20|3) }},
		{expected: "(live, 32 bytes)", damage: func(s *specimen) word { return s.flip(s.second, chunk.Head, 4) }},
		{expected: "PINUSE set", damage: func(s *specimen) word { return s.flip(s.live, chunk.Head, 1) }},
		{expected: "PINUSE set", damage: func(s *specimen) word { return s.flip(s.second, chunk.Head, 1) }},
		{expected: "PINUSE clear", damage: func(s *specimen) word { return s.flip(s.next(s.small), chunk.Head, 1) }},
		{expected: "no two free chunks touch", damage: func(s *specimen) word { return s.flip(s.next(s.small), chunk.Head, 2) }},
		{expected: "the size of the free chunk", damage: func(s *specimen) word { return s.set(s.next(s.small), chunk.PrevFoot, 40) }},
		{expected: "the size of the free chunk", damage: func(s *specimen) word { return s.set(s.next(s.dv), chunk.PrevFoot, 40) }},
		{expected: "(dv, 136 bytes)", damage: func(s *specimen) word { return s.resize(s.dv, 64) }},
		{expected: "(top, ", damage: func(s *specimen) word { return s.resize(s.top, 1<<16) }},
		{expected: "held back after top", damage: func(s *specimen) word { return s.set(s.next(s.top), chunk.Head, 0) }},
		{expected: "(record, 24 bytes)", damage: func(s *specimen) word { return s.flip(s.record, chunk.Head, 2) }},
		{expected: "a fencepost", damage: func(s *specimen) word { return s.set(s.fence.Plus(4), chunk.Head, 0) }},
		{expected: "the footer of", footers: true, damage: func(s *specimen) word { return s.flip(s.second, chunk.PrevFoot, 1) }},
		{expected: "the footer of", footers: true, damage: func(s *specimen) word { return s.flip(s.next(s.mapped), chunk.PrevFoot, 1) }},
		{expected: "to match its mapping", damage: func(s *specimen) word { return s.flip(s.mapped, chunk.Head, 4096) }},
		{expected: "its offset in its mapping", damage: func(s *specimen) word { return s.flip(s.mapped, chunk.PrevFoot, 1) }},
		{expected: "the fencepost after the direct mapping", damage: func(s *specimen) word { return s.set(s.next(s.mapped), chunk.Head, 0) }},
		{expected: "is not in small bin 4", damage: func(s *specimen) word { return s.forgeFree(s.live) }},
		{expected: "since it is in a bin", damage: func(s *specimen) word {
			s.flip(s.next(s.small), chunk.Head, 1)
			return s.flip(s.small, chunk.Head, 2)
		}},

		{expected: "whose bk points back", damage: func(s *specimen) word { return s.set(s.smallFront, chunk.Fd, 0x41414141) }},
		{expected: "but that bk is", damage: func(s *specimen) word {
			s.link(s.small, chunk.Bk, s.live)
			return word{s.smallFront, chunk.Fd}
		}},
		{expected: "the bitmap says that small bin 6 has one", damage: func(s *specimen) word {
			s.link(smallHead, chunk.Bk, smallHead)
			return s.link(smallHead, chunk.Fd, smallHead)
		}},
		{expected: "the bitmap says that tree bin 2 has one", damage: func(s *specimen) word { return s.link(treeHead, chunk.Left, 0) }},
		{expected: "the bitmap says that tree bin 9 is empty", damage: func(s *specimen) word {
			return s.link((bins.FirstTree + 9).Head(), chunk.Left, s.left)
		}},
		{expected: "a node of the trie", damage: func(s *specimen) word { return s.set(s.left, chunk.Right, 0x41414141) }},
		{expected: "a node of the trie", damage: func(s *specimen) word { return s.link(s.root, chunk.Right, s.left) }},
		{expected: "which has it as a child", damage: func(s *specimen) word { return s.link(s.left, chunk.Parent, s.right) }},
		{expected: "since it is in tree bin 2", damage: func(s *specimen) word { return s.set(s.left, chunk.Index, 3) }},
		{expected: "since it is a ring mate", damage: func(s *specimen) word { return s.link(s.mate, chunk.Parent, s.root) }},
		{expected: "a ring mate has no children", damage: func(s *specimen) word { return s.link(s.mate, chunk.Left, s.left) }},
		{expected: "whose bits spell its path", damage: func(s *specimen) word {
			s.link(s.root, chunk.Left, s.right)
			s.link(s.root, chunk.Right, s.left)
			return word{s.left, chunk.Head}
		}},
		{expected: "that no other node has", damage: func(s *specimen) word {
			for _, c := range []chunk.Chunk{s.root, s.mate} {
				s.link(c, chunk.Fd, c)
				s.link(c, chunk.Bk, c)
			}
			s.link(s.left, chunk.Right, s.mate)
			s.link(s.mate, chunk.Parent, s.left)
			return word{s.mate, chunk.Head}
		}},
		{expected: "whose ring it is in", damage: func(s *specimen) word { return s.resize(s.mate, 608) }},
		{expected: "belongs in small bin 6", damage: func(s *specimen) word { return s.resize(s.small, 64) }},
	}
	for _, rule := range rules {
		t.Run(rule.expected, func(t *testing.T) {
			s := newSpecimen(t, rule.footers)
			blamed := rule.damage(s)
			faults := s.Check()
			i := slices.IndexFunc(faults, func(f *chunk.Fault) bool { return word{f.Chunk, f.Field} == blamed })
			require.GreaterOrEqual(t, i, 0, "no fault at %v among %v", blamed, faults)
			assert.Contains(t, faults[i].Expected, rule.expected)
			assert.Equal(t, s.get(blamed.chunk, blamed.field), faults[i].Found)
		})
	}
}

func TestCheckReportsEveryFault(t *testing.T) {
	s := newSpecimen(t, false)
	want := []word{s.flip(s.second, chunk.Head, 4), s.set(s.left, chunk.Index, 9), s.flip(s.mapped, chunk.Head, 8)}
	var got []word
	for _, fault := range s.Check() {
		got = append(got, word{fault.Chunk, fault.Field})
	}
	assert.Equal(t, want, got)
}

func TestCallsRefuseDamage(t *testing.T) {
	freeing := func(pick func(s *specimen) chunk.Chunk) func(*specimen) error {
		return func(s *specimen) error { return s.Free(s.Layout().Payload(pick(s))) }
	}
	allocating := func(size uint64) func(*specimen) error {
		return func(s *specimen) error { _, err := s.Malloc(size); return err }
	}
	freeSecond := freeing(func(s *specimen) chunk.Chunk { return s.second })
	freeAfterSmall := freeing(func(s *specimen) chunk.Chunk { return s.small.Plus(48) })
	cases := []struct {
		name    string
		footers bool
		damage  func(s *specimen) word
		call    func(s *specimen) error
	}{
		{"double free", false, func(s *specimen) word { return word{s.small, chunk.Head} }, freeing(func(s *specimen) chunk.Chunk { return s.small })},
		{"huge size", false, func(s *specimen) word { return s.set(s.second, chunk.Head, 0xFFFFFFF3) }, freeSecond},
		{"next lacks PINUSE", false, func(s *specimen) word { return s.flip(s.small, chunk.Head, 1) }, freeSecond},
		{"next has a false size", false, func(s *specimen) word { return s.resize(s.small, 40) }, freeSecond},
		{"fd does not point back", false, func(s *specimen) word { return s.link(s.small, chunk.Fd, s.live) }, freeSecond},
		{"bk is outside", false, func(s *specimen) word { return s.set(s.small, chunk.Bk, 1<<30) }, freeSecond},
		{"wrong footer", true, func(s *specimen) word { return s.set(s.small, chunk.PrevFoot, 0) }, freeSecond},
		{"prev_foot is huge", false, func(s *specimen) word { return s.set(s.small.Plus(48), chunk.PrevFoot, 1<<24) }, freeAfterSmall},
		{"prev_foot claims a mapping", false, func(s *specimen) word { return s.flip(s.small.Plus(48), chunk.PrevFoot, 1) }, freeAfterSmall},
		{"mapping's size", false, func(s *specimen) word { return s.flip(s.mapped, chunk.PrevFoot, 4096) }, freeing(func(s *specimen) chunk.Chunk { return s.mapped })},
		{"small bin's front", false, func(s *specimen) word { return s.resize(s.smallFront, 4096) }, allocating(44)},
		{"trie loops", false, func(s *specimen) word { return s.link(s.left, chunk.Left, s.left) }, allocating(300)},
		{"node's parent", false, func(s *specimen) word { return s.link(s.right, chunk.Parent, s.left) }, allocating(700)},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newSpecimen(t, c.footers)
			blamed := c.damage(s)
			err := c.call(s)
			require.ErrorIs(t, err, heap.ErrCorrupt)
			fault, _ := errors.AsType[*chunk.Fault](err)
			assert.Equal(t, blamed, word{fault.Chunk, fault.Field}, err.Error())
		})
	}
}

func TestBadPointersAreRefused(t *testing.T) {
	forEachVariant(t, func(t *testing.T, options heap.Options) {
		h := newHeap(t, options)
		p := malloc(t, h, 100)
		unmapped := malloc(t, h, 1<<20)
		free(t, h, unmapped)
		for _, bad := range []heap.Addr{8, 0x1010, p + 1, p + 1<<20, unmapped, 1 << 30, 1<<64 - 16} {
			assert.ErrorIs(t, h.Free(bad), heap.ErrBadPointer, "%v", bad)
			_, err := h.Realloc(bad, 8)
			assert.ErrorIs(t, err, heap.ErrBadPointer, "%v", bad)
			_, err = h.UsableSize(bad)
			assert.ErrorIs(t, err, heap.ErrBadPointer, "%v", bad)
		}
		assert.Empty(t, h.Check())
	})
}

func TestALinkThatOverlapsItsOwnChunkIsAFault(t *testing.T) {
	for _, bits := range []int{32, 64} {
		h := newHeap(t, heap.Options{Bits: bits})
		p, q := malloc(t, h, 256), malloc(t, h, 64)
		free(t, h, p)
		// The ring is whole, but the bk of the chunk after c shares a byte with c's own.
		// That byte is 0 in both links, since c is at 0x10000.
		m := h.Memory()
		c, before := m.ChunkOf(p), m.ChunkOf(q)
		after := c.Plus(m.Word - 1)
		m.Set(c, chunk.Fd, uint64(after))
		m.Set(c, chunk.Bk, uint64(before))
		m.Set(before, chunk.Fd, uint64(c))
		m.Set(after, chunk.Bk, uint64(c))

		_, err := h.Malloc(256)
		require.ErrorIs(t, err, heap.ErrCorrupt)
		assert.ErrorContains(t, err, "a node of the trie")
	}
}
