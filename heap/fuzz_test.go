package heap_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/heap"
)

// FuzzDamage mixes every call with writes to any word of the arena. Each four
// bytes of input are one step. No step may panic or hang, every pointer must
// lie in the arena, and a heap that was not written to must stay sound.
func FuzzDamage(f *testing.F) {
	for seed := range 300 {
		program := make([]byte, 1200)
		_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(program)
		f.Add(uint8(seed), program)
	}
	arena := make([]byte, 256<<10)
	f.Fuzz(func(t *testing.T, variant uint8, program []byte) {
		clear(arena)
		options := variants[int(variant)%len(variants)]
		options.Memory = arena
		v := vandal{t: t, h: newHeap(t, options), arena: arena, pointers: []heap.Addr{0}}
		v.h.Mallopt(heap.MmapThreshold, 8<<10)
		v.h.Mallopt(heap.TrimThreshold, 4<<10)
		if variant >= 128 {
			v.h.Observe(func(event.Event) {})
		}
		for step := range slices.Chunk(program[:len(program)&^3], 4) {
			v.step(step[0], step[1], step[2], step[3])
		}
		v.inspect()
	})
}

type vandal struct {
	t        *testing.T
	h        *heap.Heap
	arena    []byte
	pointers []heap.Addr // all that were ever returned
	live     []heap.Addr
	damaged  bool
}

func (v *vandal) step(op, a, b, c byte) {
	h, size := v.h, uint64(b)<<(c%8)
	switch op % 32 {
	case 0, 1, 2, 3, 4, 5, 6, 7, 8, 9:
		v.keep(size)(h.Malloc(size))
	case 10:
		v.keep(size)(h.Calloc(1, size))
	case 11, 12:
		v.keep(size)(h.Memalign(1<<(a%14), size))
	case 13, 14, 15:
		v.keep(size)(h.Realloc(v.take(a), size))
	case 16, 17, 18, 19, 20, 21, 22, 23:
		_ = h.Free(v.take(a))
	case 24:
		pointers, _ := h.IndependentCalloc(uint64(a%4), size)
		for _, p := range pointers {
			v.keep(size)(p, nil)
		}
	case 25:
		_, _ = h.Trim(size)
	case 26:
		h.Sbrk(size)
	case 27:
		h.Mallopt(heap.Param(-1-int(a%3)), 1<<(b%64))
	case 28:
		v.inspect()
	case 29:
		v.damaged = true
		_ = h.Free(v.pointers[int(a)%len(v.pointers)] + heap.Addr(b%4*8))
	default:
		v.scribble(op, a, b, c)
	}
}

func (v *vandal) keep(size uint64) func(heap.Addr, error) {
	return func(p heap.Addr, err error) {
		if err == nil {
			require.LessOrEqual(v.t, uint64(p)+size, uint64(len(v.arena)))
			v.pointers, v.live = append(v.pointers, p), append(v.live, p)
		}
	}
}

func (v *vandal) take(choice byte) heap.Addr {
	if len(v.live) == 0 {
		return 0
	}
	i := int(choice) % len(v.live)
	p := v.live[i]
	v.live = slices.Delete(v.live, i, i+1)
	return p
}

// scribble favours values that pass a first look: sizes, chunks and bin heads.
func (v *vandal) scribble(op, a, b, c byte) {
	v.damaged = true
	layout := v.h.Layout()
	chunkOf := func(choice byte) chunk.Chunk {
		if p := v.pointers[int(choice)%len(v.pointers)]; p != 0 && choice < 240 {
			return layout.ChunkOf(p)
		}
		return []chunk.Chunk{v.h.Top().Chunk, v.h.DV().Chunk, 0x1000 + 0x40*chunk.Chunk(c%64)}[choice%3]
	}
	target, field := chunkOf(a), chunk.Field(b%8)
	old, ok := v.h.Word(target, field)
	if !ok {
		return
	}
	value := []uint64{
		uint64(chunkOf(c)), uint64(chunkOf(c)-target) | uint64(op>>6), uint64(target - chunkOf(c)), uint64(c), old ^ 1<<(c%16),
		-uint64(c), uint64(len(v.arena)) - uint64(c), uint64(len(v.arena)) - uint64(target) - uint64(c),
	}[b/8%8]
	copy(v.arena[layout.FieldAddr(target, field):][:layout.Word], binary.LittleEndian.AppendUint64(nil, value))
}

func (v *vandal) inspect() {
	faults := v.h.Check()
	_, err := v.h.Mallinfo()
	for c, fault := range v.h.Chunks() {
		require.True(v.t, fault == nil || len(faults) > 0)
		_, _ = v.h.CheckNext(c.Span)
		_, _ = v.h.UsableSize(v.h.Layout().Payload(c.Chunk))
	}
	if !v.damaged {
		require.Empty(v.t, faults)
	}
	if len(faults) == 0 {
		require.NoError(v.t, err)
	}
}
