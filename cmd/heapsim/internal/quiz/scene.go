package quiz

import (
	"math/rand/v2"
	"slices"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// scene is a raw heap on which random calls are tried.
type scene struct {
	machine *machine.Machine
	random  *rand.Rand
	level   int
	live    []block

	// What has happened since the picture was drawn.
	story   []explain.Narration
	spoiled bool // a call failed, or needed a rule that the level does not state

	// The latest call.
	subject block // as it was before
	result  heap.Addr
	events  []event.Event
	traits  traits
}

type block struct {
	name string
	addr heap.Addr
}

func newScene(options heap.Options, random *rand.Rand) (*scene, error) {
	options.Arena = 1 << 20
	m, err := machine.New("quiz", machine.Settings{Options: tracker.Options{Heap: options}, Raw: true})
	if err != nil {
		return nil, err
	}
	s, narrator := &scene{machine: m, random: random}, explain.New(m)
	m.Name = func(p tracker.Ptr) string { return s.nameAt(p.Addr()) }
	m.Watch(func(step *machine.Step) {
		s.events, s.traits = step.Events, traitsOf(step.Events)
		s.story = append(s.story, narrator.Narrate(step))
	})
	return s, nil
}

func (s *scene) nameAt(addr heap.Addr) string {
	if i := slices.IndexFunc(s.live, func(b block) bool { return b.addr == addr }); i >= 0 {
		return s.live[i].name
	}
	return ""
}

// start makes a new heap of a few blocks, with holes between them. It goes
// behind the machine's back, since nobody will ask why.
func (s *scene) start(level int) {
	h := s.machine.Heap
	h.Reset()
	s.level, s.live, s.story, s.spoiled = level, nil, nil, false
	var addrs []heap.Addr
	allocate := func(size uint64) {
		addr, err := h.Malloc(size)
		addrs, s.spoiled = append(addrs, addr), s.spoiled || err != nil
	}
	for range 6 + level + s.random.IntN(3) {
		allocate(s.anySize())
	}
	for range 2 + s.random.IntN(level+1) {
		i := s.random.IntN(len(addrs))
		s.spoiled = h.Free(addrs[i]) != nil || s.spoiled
		addrs = slices.Delete(addrs, i, i+1)
	}
	if level > 1 {
		allocate(1 + s.random.Uint64N(60)) // which most often makes a dv
	}
	slices.Sort(addrs)
	for i, addr := range addrs {
		s.live = append(s.live, block{string(rune('a' + i)), addr})
	}
}

func (s *scene) anySize() uint64 {
	switch {
	case s.level == 3 && s.random.IntN(2) == 0:
		return 250 + s.random.Uint64N(700)
	case s.level == 1:
		return 1 + s.random.Uint64N(72)
	}
	return 1 + s.random.Uint64N(120)
}

// anyOp is a call to lead up to the one that is asked about.
func (s *scene) anyOp() machine.Op {
	if s.level > 1 && s.random.IntN(2) == 0 {
		return machine.Malloc
	}
	return machine.Free
}

// call makes a call with random arguments, and reports whether it could.
func (s *scene) call(op machine.Op) bool {
	call := machine.Call{Op: op}
	if op != machine.Free {
		call.Size, call.Target = s.anySize(), "p"
		if slices.ContainsFunc(s.live, func(b block) bool { return b.name == "p" }) {
			call.Target = "q"
		}
	}
	if s.subject = (block{}); op != machine.Malloc {
		if s.subject = s.live[s.random.IntN(len(s.live))]; s.subject.name == "p" {
			return false // it is not in the picture
		}
		call.Ptr, call.PtrName = tracker.At(s.subject.addr), s.subject.name
	}
	var result machine.Result
	footprint := s.machine.Heap.Footprint()
	err := s.machine.Do(&call, &result)
	s.result = result.Ptr.Addr()
	s.live = slices.DeleteFunc(s.live, func(b block) bool { return b == s.subject })
	if s.result != 0 {
		s.live = append(s.live, block{call.Target, s.result})
	}
	s.spoiled = s.spoiled || err != nil || result.Err != nil || s.machine.Heap.Footprint() != footprint || !s.fair()
	return true
}

// fair reports whether the heap can be worked on with the level's rules alone.
// Which of two equal chunks a trie gives is not among them.
func (s *scene) fair() bool {
	var large []uint64
	for _, c := range s.chunks() {
		if c.State == heap.DV && s.level < 2 {
			return false
		} else if c.State == heap.Binned && c.Size >= bins.MinTreeSize {
			if s.level < 3 || slices.Contains(large, c.Size) {
				return false
			}
			large = append(large, c.Size)
		}
	}
	return true
}

func (s *scene) chunks() (all []heap.ChunkInfo) {
	for c, fault := range s.machine.Dlmalloc.Chunks() {
		all, s.spoiled = append(all, c), s.spoiled || fault != nil
	}
	return all
}

func (s *scene) chunksIn(bin bins.Bin) (all []chunk.Chunk) {
	for entry, fault := range s.machine.Dlmalloc.Bin(bin) {
		all, s.spoiled = append(all, entry.Chunk), s.spoiled || fault != nil
	}
	return all
}

// chunkAt returns the chunk that now covers an address in the heap.
func (s *scene) chunkAt(at chunk.Chunk) heap.ChunkInfo {
	all := s.chunks()
	return all[slices.IndexFunc(all, func(c heap.ChunkInfo) bool { return at < c.Next() })]
}
