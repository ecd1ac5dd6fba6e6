package view

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/heap"
)

// scene is the page's tables, filled from the JSON as the page fills them.
type scene struct {
	regions map[uint64]region
	chunks  map[uint64]pageChunk
	bins    map[uint64]int
	damage  map[uint64]damagedWord
	words   map[uint64][]any
}

type pageChunk struct {
	Size, Window uint64
	State, Name  string
	Bin          *int
	ID, Born     int
	Site         string
	Parts        [][2]any
}

func newScene() *scene {
	return &scene{map[uint64]region{}, map[uint64]pageChunk{}, map[uint64]int{}, map[uint64]damagedWord{}, map[uint64][]any{}}
}

type rawChange [3]json.RawMessage

type rawBatch struct {
	Start []rawChange
	Calls []struct {
		Decisions []struct{ Changes []rawChange }
	}
}

func decode[T any](t *testing.T, raw []byte) (value T) {
	if err := json.Unmarshal(raw, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func set[T any](t *testing.T, table map[uint64]T, key uint64, c rawChange) {
	if string(c[2]) == "null" {
		delete(table, key)
	} else {
		table[key] = decode[T](t, c[2])
	}
}

func (s *scene) apply(t *testing.T, changes []rawChange) {
	var key uint64
	for _, c := range changes {
		if key += uint64(decode[int64](t, c[1])); c[2][0] == '"' {
			c[2] = slices.Concat([]byte("["), c[2], []byte("]"))
		}
		switch decode[table](t, c[0]) {
		case regionTable:
			set(t, s.regions, key, c)
		case chunkTable:
			set(t, s.chunks, key, c)
		case binTable:
			set(t, s.bins, key, c)
		case damageTable:
			set(t, s.damage, key, c)
		default:
			set(t, s.words, key, c)
		}
	}
}

// playback gives the scene after each call of a recording, in order.
type playback struct {
	*scene
	t       *testing.T
	batches []packedBatch
	batch   rawBatch
}

func (p *playback) nextCall() {
	if len(p.batch.Calls) == 0 {
		unzipped, err := gzip.NewReader(bytes.NewReader(p.batches[0].Packed))
		require.NoError(p.t, err)
		p.batch, p.batches, p.scene = rawBatch{}, p.batches[1:], newScene()
		require.NoError(p.t, json.NewDecoder(unzipped).Decode(&p.batch))
		p.apply(p.t, p.batch.Start)
	}
	for _, d := range p.batch.Calls[0].Decisions {
		p.apply(p.t, d.Changes)
	}
	p.batch.Calls = p.batch.Calls[1:]
}

func (s *scene) word(addr uint64) uint64 {
	if len(s.words[addr]) == 0 {
		return 0
	}
	value, _ := strconv.ParseUint(s.words[addr][0].(string), 16, 64)
	return value
}

// picture is a heap in a form that both a scene and the heap's own walks can give.
type picture struct {
	Regions map[uint64]uint64
	Chunks  []heap.ChunkInfo
	Bins    map[uint64][]heap.Entry
	Counts  map[uint64]int
}

func newPicture() picture {
	return picture{Regions: map[uint64]uint64{}, Bins: map[uint64][]heap.Entry{}, Counts: map[uint64]int{}}
}

func pictureOfHeap(t *testing.T, h heap.Allocator) picture {
	p := newPicture()
	for _, segment := range h.Segments() {
		p.Regions[uint64(segment.Base)] = segment.Size
	}
	for _, mapping := range h.Mappings() {
		p.Regions[uint64(mapping.Base)] = mapping.Size
	}
	for info, fault := range heap.Walk(h) {
		require.Nil(t, fault)
		p.Chunks = append(p.Chunks, info)
	}
	for bin := range uint64(len(h.Describe().Lists)) {
		for entry, fault := range h.Entries(int(bin)) {
			require.Nil(t, fault)
			p.Bins[bin] = append(p.Bins[bin], entry)
			p.Counts[bin]++
		}
	}
	return p
}

func (s *scene) picture(f format) picture {
	p := newPicture()
	for base, r := range s.regions {
		if r.Kind != foreignBreak {
			p.Regions[base] = r.Size
		}
	}
	states := map[string]heap.State{inSmallBin: heap.Binned, inTreeBin: heap.Binned, quarantined: heap.Live, loose: 99}
	for state := range chunk.Opaque {
		states[state.String()] = state
	}
	headOffset := map[string]uint64{"chunk": f.Word}[f.Noun]
	for _, start := range slices.Sorted(maps.Keys(s.chunks)) {
		p.Chunks = append(p.Chunks, heap.ChunkInfo{Span: s.span(start), Head: chunk.Tag(s.word(start + headOffset)), State: states[s.chunks[start].State]})
	}
	for bin, count := range s.bins {
		p.Counts[bin] = count
		if head := uint64(f.Bins[bin].Head); f.Bins[bin].Bits == nil {
			p.Bins[bin] = s.ring(f, bin, head, heap.Entry{})
		} else {
			p.Bins[bin] = s.trie(f, bin, s.word(head+f.Links["left"]), "")
		}
	}
	return p
}

func (s *scene) span(start uint64) chunk.Span {
	return chunk.Span{Chunk: chunk.Chunk(start), Size: s.chunks[start].Size}
}

func (s *scene) isIn(bin, start uint64) bool {
	return s.chunks[start].Bin != nil && uint64(*s.chunks[start].Bin) == bin
}

func (s *scene) ring(f format, bin, anchor uint64, entry heap.Entry) (entries []heap.Entry) {
	for at := s.word(anchor + f.Links["fd"]); at != anchor && s.isIn(bin, at) && len(entries) < len(s.chunks); at = s.word(at + f.Links["fd"]) {
		entry.Span = s.span(at)
		entries = append(entries, entry)
	}
	return entries
}

func (s *scene) trie(f format, bin, node uint64, path string) []heap.Entry {
	if !s.isIn(bin, node) {
		return nil
	}
	return slices.Concat(
		[]heap.Entry{{Span: s.span(node), Path: path}},
		s.ring(f, bin, node, heap.Entry{Path: path, Mate: true}),
		s.trie(f, bin, s.word(node+f.Links["left"]), path+"L"),
		s.trie(f, bin, s.word(node+f.Links["right"]), path+"R"))
}

// wrongWord describes a word that the page would show, and that is not the arena's.
func (s *scene) wrongWord(f format, h heap.Allocator) string {
	for owner, p := range s.chunks {
		start := owner
		for _, part := range p.Parts {
			if _, known := f.Roles[part[0].(string)]; !known {
				return fmt.Sprintf("the format has no role %q", part[0])
			}
			end := start + uint64(part[1].(float64))
			last := (end - 1) &^ (f.Word - 1)
			for addr := start &^ (f.Word - 1); addr <= last; addr += f.Word {
				if addr >= start+p.Window {
					addr = last
				}
				if want, ok := h.Memory().Peek(heap.Addr(addr)); ok && s.word(addr) != want {
					return fmt.Sprintf("%#x, in the %s of %#x, is %#x, not %#x", addr, part[0], owner, s.word(addr), want)
				}
			}
			start = end
		}
	}
	return ""
}
