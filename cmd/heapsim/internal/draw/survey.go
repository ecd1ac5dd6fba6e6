package draw

import (
	"fmt"
	"iter"
	"strings"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/parts"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/heap"
)

// Survey is what lies at each address of a heap. It holds until the next call.
type Survey struct {
	machine  *machine.Machine
	layout   *chunk.Layout
	terms    *parts.Terms
	areas    []area             // in address order
	extents  []extent           // likewise; nil if each is found when it is asked for, as in nearby.go
	blocks   uint64             // the tracker's live blocks that the walk has met
	overlaps []string           // the heads that it found to claim too much
	overrun  []heap.Addr        // the blocks whose guards it found changed
	faulty   map[heap.Addr]bool // the tags and links that are wrong
	damage   []string           // a sentence for each damaged place
}

// area is one stretch of memory from the system. A direct mapping, or what
// someone else took with sbrk, is one extent as a whole.
type area struct {
	heap.Segment
	whole extent // zero for a segment
}

// extent is a chunk, or a stretch of an area that is none.
type extent struct {
	chunk.Span
	head    chunk.Tag
	block   uint64 // the tracker's ID, or 0
	area    int32
	state   heap.State
	first   bool // of its area
	damaged bool
}

// The states of the extents that are no chunks.
const (
	reserve heap.State = 100 + iota // held back after top
	foreign                         // from someone else's sbrk
	unknown                         // hidden by a damaged head
)

func (e extent) isChunk() bool { return e.state < heap.Fenceposts }
func (e extent) isLive() bool  { return e.state == heap.Live || e.state == heap.Mapped }

// surveyAreas finds the areas, and none of their extents.
func surveyAreas(m *machine.Machine) *Survey {
	s := &Survey{machine: m, layout: m.Heap.Layout(), terms: parts.TermsOf(m.Heap), faulty: map[heap.Addr]bool{}}
	s.findAreas()
	return s
}

// NewSurvey walks the heap of m.
func NewSurvey(m *machine.Machine) *Survey {
	s, faults := surveyAreas(m), m.Heap.Check()
	s.findExtents(len(faults) > 0)
	for _, fault := range faults {
		s.addFault(fault)
	}
	s.damage = append(s.damage, s.overlaps...)
	for _, addr := range s.overrun {
		s.damage = append(s.damage, fmt.Sprintf("the guard of %s has been written over", words.Short(m.Label(addr))))
	}
	return s
}

// Chunks is [heap.Walk] for a heap that may be damaged. With each chunk it tells
// whether its size can be followed. If not, its span reaches to the next chunk
// that is known in another way.
func (s *Survey) Chunks() iter.Seq2[heap.ChunkInfo, bool] {
	return func(yield func(heap.ChunkInfo, bool) bool) {
		for _, e := range s.extents {
			if e.state != reserve && e.state != foreign && !yield(heap.ChunkInfo{Span: e.Span, Head: e.head, State: e.state}, e.state != unknown) {
				return
			}
		}
	}
}

// IsFaulty reports whether the word at addr is a tag or a link that is wrong.
func (s *Survey) IsFaulty(addr heap.Addr) bool { return s.faulty[addr] }

// Damage returns a sentence for each of the first few damaged places, and then
// one that counts the rest with noun.
func (s *Survey) Damage(most int, noun string) []string {
	if len(s.damage) <= most {
		return s.damage
	}
	return append(s.damage[:most:most], "and "+words.Count(len(s.damage)-most, "more "+noun))
}

func (s *Survey) addFault(fault *chunk.Fault) {
	text := fault.Error()
	if list, isHead := parts.HeadedBy(s.machine.Heap.Describe(), fault.Chunk); isHead {
		_, what, _ := strings.Cut(text, ":")
		text = fmt.Sprintf("the head of %s:%s", list.Name, what)
	}
	s.damage, s.faulty[fault.Addr] = append(s.damage, text), true
	if owner := s.ownerOf(fault.Addr); owner != nil {
		owner.damaged = true
	}
}
