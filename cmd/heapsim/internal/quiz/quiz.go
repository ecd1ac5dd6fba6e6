// Package quiz makes exercises on the allocator, and prints or asks them.
//
// An exercise is a picture of a small heap, a call or two, and a question. It
// is found, not built: random heaps and calls (scene.go) are tried until the
// allocator's own events show the case that is wanted (goals.go). The answer is
// then read off the heap (topics.go). Nothing here knows what malloc would do,
// except for the rules that are printed for the student (rules.go).
package quiz

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/heap"
)

// The bounds of [Options].
const (
	Levels   = 3
	MaxCount = 1000
)

// Options choose a quiz. Equal options give the same one on every platform.
type Options struct {
	Seed   uint64
	Topics []string // taken in turn; none for all of [Topics]
	Level  int      // from 1; 0 to rise from the first to the last
	Count  int
	Heap   heap.Options
}

// Quiz is a list of exercises.
type Quiz struct {
	options   Options
	exercises []exercise
}

type exercise struct {
	topic    *topic
	level    int
	picture  picture
	calls    []explain.Narration
	question string
	answer   answer
}

// New makes a quiz.
func New(options Options) (*Quiz, error) {
	chosen, err := topicsNamed(options.Topics)
	switch {
	case err != nil:
		return nil, err
	case options.Level < 0 || options.Level > Levels:
		return nil, fmt.Errorf("the level must be 1, 2 or 3, not %d", options.Level)
	case options.Count < 1 || options.Count > MaxCount:
		return nil, fmt.Errorf("the count must be from 1 to %d, not %d", MaxCount, options.Count)
	}
	if options.Heap, err = options.Heap.Resolve(); err != nil {
		return nil, err
	}
	s, err := newScene(options.Heap, rand.New(rand.NewPCG(options.Seed, 0)))
	if err != nil {
		return nil, err
	}
	defer s.machine.Close()

	q := &Quiz{options: options}
	// Goals are dealt like cards, so that none comes twice before all have come.
	decks := map[*topic]*[Levels][]goal{}
	for _, t := range chosen {
		decks[t] = new([Levels][]goal)
	}
	for i := range options.Count {
		t, level := chosen[i%len(chosen)], options.Level
		if level == 0 {
			level = 1 + Levels*i/options.Count
		}
		deck := &decks[t][level-1]
		if len(*deck) == 0 {
			*deck = slices.Clone(t.goals[level-1])
			s.random.Shuffle(len(*deck), func(i, j int) { (*deck)[i], (*deck)[j] = (*deck)[j], (*deck)[i] })
		}
		e, err := s.find(t, level, (*deck)[0])
		if err != nil {
			return nil, err
		}
		q.exercises, *deck = append(q.exercises, e), (*deck)[1:]
	}
	return q, nil
}

// attempts bounds the search, far above what any goal takes.
const attempts = 500_000

// find tries scenes until one meets the goal.
func (s *scene) find(t *topic, level int, g goal) (exercise, error) {
	for range attempts {
		s.start(level)
		if !s.fair() {
			continue
		}
		e := exercise{topic: t, level: level, picture: s.draw()}
		for range t.leadIn {
			s.call(s.anyOp())
		}
		if !s.call(g.op) || !g.metBy(s.traits) || s.spoiled {
			continue
		}
		e.calls = s.story
		e.question, e.answer = t.ask(s, e.picture)
		return e, nil
	}
	return exercise{}, fmt.Errorf("this heap has no exercise on %s at level %d", t.name, level)
}
