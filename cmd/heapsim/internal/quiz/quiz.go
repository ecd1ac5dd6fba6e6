// Package quiz makes exercises on an allocator, and prints or asks them.
//
// An exercise is a picture of a small heap, a call or two, and a question. To
// make one, random heaps and calls are tried (generator.go) until the
// allocator's own events show the case that is wanted (goals.go). The answer is
// then read off the heap (questions.go). Nothing here knows what malloc would
// do, except for the rules that are printed for the student. Those, and the
// cases worth asking about, are in dlmalloc.go and textbook.go.
package quiz

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

// The bounds of [Options].
const (
	Levels   = 3
	MaxCount = 1000
)

// Options choose a quiz. Equal options give the same one on every platform.
type Options struct {
	Seed   uint64
	Source rand.Source // if set, it takes the seed's place
	Topics []string    // taken in turn; none for all that suit the allocator
	Level  int         // from 1; 0 to rise from the first to the last
	Count  int

	Settings machine.Settings // the allocator's; the tracker's are not used
	HeapCall string           // the line of a script that chooses those, and a raw heap
}

// Quiz is a list of exercises.
type Quiz struct {
	options   Options
	allocator string // with its settings
	noun      string // "chunk" or "block"
	rules     []rule
	exercises []exercise
}

type exercise struct {
	topic    *topic
	level    int
	setup    []string // the calls that make the pictured heap
	picture  picture
	calls    []explain.Narration
	question string
	answer   answer
}

// syllabus is all that differs between dlmalloc's quiz and the textbook's.
type syllabus struct {
	allocator string
	topics    []*topic
	rules     []rule
	listNoun  string // such as "bin"
	headWord  string // such as "header"
	// traits tells what happened in the generator's latest call.
	traits func(*generator) traits
	// solvable reports whether the level's rules cover the heap as it now is.
	solvable func(*generator) bool
	// hasTop is set if the heap ends in a free chunk that is used last, and is large
	// enough for any exercise. Without one, the heap may grow from level 2 on.
	hasTop bool
}

// topic is a kind of question.
type topic struct {
	names  []string // the first is its own
	title  string
	ask    func(g *generator, before picture) (question string, a answer)
	leadIn [Levels]int // calls before the one that has the goal
	goals  [Levels][]goal
}

// rule is some lines that exercises from a level on depend on.
type rule struct {
	level int
	text  string
}

// Topics lists the names of all allocators' topics.
func Topics() []string {
	all := slices.Sorted(slices.Values(namesOf(slices.Concat(dlmallocTopics, textbookTopics))))
	return slices.Compact(all)
}

func namesOf(topics []*topic) (names []string) {
	for _, t := range topics {
		names = append(names, t.names[0])
	}
	return names
}

func (s *syllabus) topicsNamed(names []string) (chosen []*topic, err error) {
	if len(names) == 0 {
		return s.topics, nil
	}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		i := slices.IndexFunc(s.topics, func(t *topic) bool {
			return slices.ContainsFunc(t.names, func(own string) bool { return name == own || name == own+"s" || name == own+"es" })
		})
		if i < 0 {
			return nil, fmt.Errorf("this allocator has no topic %q; there are %s", name, strings.Join(namesOf(s.topics), ", "))
		}
		chosen = append(chosen, s.topics[i])
	}
	return chosen, nil
}

// New makes a quiz.
func New(options Options) (*Quiz, error) {
	switch {
	case options.Level < 0 || options.Level > Levels:
		return nil, fmt.Errorf("the level must be 1, 2 or 3, not %d", options.Level)
	case options.Count < 1 || options.Count > MaxCount:
		return nil, fmt.Errorf("the count must be from 1 to %d, not %d", MaxCount, options.Count)
	case options.Source == nil:
		options.Source = rand.NewPCG(options.Seed, 0)
	}
	g, err := newGenerator(options.Settings, rand.New(options.Source))
	if err != nil {
		return nil, err
	}
	defer g.machine.Close()
	chosen, err := g.syllabus.topicsNamed(options.Topics)
	if err != nil {
		return nil, err
	}

	q := &Quiz{options: options, allocator: g.syllabus.allocator, noun: g.noun(), rules: g.syllabus.rules}
	// No goal comes twice before all of its topic and level have come.
	unused := map[*[]goal][]goal{}
	for i := range options.Count {
		t, level := chosen[i%len(chosen)], options.Level
		if level == 0 {
			level = 1 + Levels*i/options.Count
		}
		all := &t.goals[level-1]
		goals := unused[all]
		if len(goals) == 0 {
			goals = slices.Clone(*all)
			g.random.Shuffle(len(goals), func(i, j int) { goals[i], goals[j] = goals[j], goals[i] })
		}
		e, err := g.find(t, level, goals[0])
		if err != nil {
			return nil, err
		}
		q.exercises, unused[all] = append(q.exercises, e), goals[1:]
	}
	return q, nil
}

// Outline names the allocator, and the topic and level of each exercise. It is
// the same for options that differ only in their seed, or in how they are spelled.
func (q *Quiz) Outline() string {
	parts := []string{q.allocator}
	for _, e := range q.exercises {
		parts = append(parts, fmt.Sprint(e.topic.names[0], e.level))
	}
	return strings.Join(parts, "; ")
}

// Solution is the key to one exercise.
type Solution struct {
	Topic  string
	Level  int
	Answer string
	Calls  []string // a script that makes the pictured heap, and then the exercise's calls
}

// Solutions returns one for each exercise.
func (q *Quiz) Solutions() (all []Solution) {
	for _, e := range q.exercises {
		calls := append([]string{q.options.HeapCall}, e.setup...)
		for _, call := range e.calls {
			calls = append(calls, call.Heading)
		}
		all = append(all, Solution{e.topic.names[0], e.level, e.answer.text, calls})
	}
	return all
}

// Mark reports whether a reply to the exercise at an index is right. The error
// is for one that cannot be understood, and says what would be.
func (q *Quiz) Mark(index int, reply string) (bool, error) {
	return q.exercises[index].answer.matches(normalized(reply))
}

// normalized also gives full-width digits their plain form.
func normalized(reply string) string {
	return strings.ToLower(strings.Trim(norm.NFKC.String(reply), " \t."))
}
