package quiz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
)

// topic is a kind of question.
type topic struct {
	name, title string
	leadIn      int // calls before the one that has the goal
	ask         func(s *scene, before picture) (question string, a answer)
	goals       [Levels][]goal
}

// Level 1 has small bins and top, level 2 adds dv, and level 3 tree bins and realloc.
var topics = []*topic{
	{"address", "Which address?", 0, askAddress, [Levels][]goal{
		{malloc(fromExactBin), malloc(fromExactBin), malloc(fromTop)},
		{malloc(fromDV), malloc(fromDV), malloc(fromLargerBin | retiresDV), malloc(fromLargerBin), malloc(fromExactBin)},
		{malloc(fromTree | weighs).not(small), malloc(fromTree | small), malloc(beatsTree), realloc(moves).not(fromTop), realloc(moves), realloc(grows)},
	}},
	{"bin", "Which bin?", 0, askBin, [Levels][]goal{
		{free(toSmallBin).not(merges), free(toSmallBin | mergesBack), free(toSmallBin | mergesAhead), free(toSmallBin | merges), free(meetsTop)},
		{free(meetsDV), free(toSmallBin | merges), malloc(retiresDV), malloc(retiresDV), malloc(fromLargerBin | splits).not(retiresDV), free(meetsDV | meetsTop)},
		{free(toTreeBin).not(merges), free(toTreeBin | merges), malloc(fromTree | splits).not(small), realloc(shrinks), realloc(moves | toTreeBin)},
	}},
	{"head", "What head word?", 0, askHead, [Levels][]goal{
		{malloc(fromTop), malloc(fromExactBin), free(toSmallBin).not(merges), free(toSmallBin | mergesBack), free(toSmallBin | mergesAhead)},
		{malloc(fromDV | splits), malloc(fromDV).not(splits), malloc(fromLargerBin | splits), free(meetsDV)},
		{malloc(fromTree | splits), free(toTreeBin | merges), realloc(shrinks), realloc(grows), realloc(moves)},
	}},
	{"merge", "What merges?", 1, askMerge, [Levels][]goal{
		{free(0).not(merges), free(mergesBack).not(mergesAhead), free(mergesAhead).not(mergesBack), free(merges), free(merges | meetsTop)},
		{free(meetsDV), free(meetsDV | merges), free(meetsDV | meetsTop), free(merges)},
		{free(toTreeBin | merges), realloc(moves | mergesBack), realloc(moves | mergesAhead), realloc(moves | merges)},
	}},
}

// Topics lists the names of the topics.
func Topics() (names []string) {
	for _, t := range topics {
		names = append(names, t.name)
	}
	return names
}

func topicsNamed(names []string) (chosen []*topic, err error) {
	if len(names) == 0 {
		return topics, nil
	}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		i := slices.IndexFunc(topics, func(t *topic) bool { return slices.Contains([]string{t.name, t.name + "s", t.name + "es"}, name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no topic %q; there are %s", name, strings.Join(Topics(), ", "))
		}
		chosen = append(chosen, topics[i])
	}
	return chosen, nil
}

func askAddress(s *scene, _ picture) (string, answer) {
	return "What pointer does the call return?", number(uint64(s.result), s.result.String())
}

// askBin asks after the most telling of the free chunks that the call made.
func askBin(s *scene, _ picture) (string, answer) {
	var at chunk.Chunk
	for _, ev := range s.events {
		switch e := ev.(type) {
		case event.Marked:
			if e.State.IsFree() {
				at = e.Chunk
			}
		case decision.RetiredDV:
			if s.subject.name == "" {
				return s.askPlace("the chunk that was dv", e.Chunk)
			}
		case decision.GivingBack:
			return s.askPlace("the free chunk that has the end of "+s.subject.name+"'s old chunk", e.Chunk)
		}
	}
	if s.subject.name == "" {
		return s.askPlace("what is left of the chunk that malloc cuts from", at)
	}
	return s.askPlace("the free chunk that has "+s.subject.name+"'s old bytes", s.subjectChunk())
}

func (s *scene) askPlace(what string, at chunk.Chunk) (string, answer) {
	c := s.chunkAt(at)
	where := c.State.String()
	for bin := range bins.Count {
		if slices.Contains(s.chunksIn(bin), c.Chunk) {
			where = bin.String()
		}
	}
	return "Afterwards, where is " + what + "?\nName its bin, or say dv or top.", place(where, c.Size)
}

func (s *scene) subjectChunk() chunk.Chunk { return s.machine.Heap.Layout().ChunkOf(s.subject.addr) }

// askHead asks after any chunk whose head the call wrote. Top is left out,
// since its head is mere subtraction.
func askHead(s *scene, _ picture) (string, answer) {
	changed := slices.DeleteFunc(s.chunks(), func(c heap.ChunkInfo) bool {
		return !slices.ContainsFunc(s.events, func(ev event.Event) bool {
			write, ok := ev.(event.Wrote)
			return ok && write.Chunk == c.Chunk && write.Field == chunk.Head && write.Old != write.New
		})
	})
	if len(changed) > 1 {
		changed = slices.DeleteFunc(changed, func(c heap.ChunkInfo) bool { return c.State == heap.Top })
	}
	c := changed[s.random.IntN(len(changed))]
	return fmt.Sprintf("Afterwards, what is the head word of the chunk at %v?", c.Chunk),
		number(uint64(c.Head), fmt.Sprintf("%#x (%s)", uint64(c.Head), draw.HeadMeaning(c.Head)))
}

func askMerge(s *scene, before picture) (string, answer) {
	whole := s.chunkAt(s.subjectChunk())
	var merged []string
	for _, r := range before.rows {
		if r.name != s.subject.name && r.Chunk < whole.Next() && whole.Chunk < r.Next() {
			merged = append(merged, r.name)
		}
	}
	return fmt.Sprintf("Afterwards, %s's old bytes are in one free chunk. Which other rows are in it\ntoo, wholly or in part? Name them, or say none.", s.subject.name),
		names(merged, s.subject.name, before.rows)
}
