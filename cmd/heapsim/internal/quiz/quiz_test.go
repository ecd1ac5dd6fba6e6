package quiz

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

func newQuiz(t *testing.T, options Options) *Quiz {
	q, err := New(options)
	require.NoError(t, err)
	return q
}

func settingsFor(options heap.Options) machine.Settings {
	return machine.Settings{Options: tracker.Options{Heap: options}}
}

func sheetOf(q *Quiz) string {
	var sheet strings.Builder
	q.WriteSheet(&sheet, style.Style{})
	return sheet.String()
}

func TestTheSheetIsEnoughToSolveItsExercises(t *testing.T) {
	for seed, options := range []heap.Options{
		{}, {Bits: 64}, {Version: heap.V286}, {Version: heap.V286, Bits: 64}, {Align: 64, Footers: true},
	} {
		q := newQuiz(t, Options{Seed: uint64(seed), Count: 240, Settings: settingsFor(options)})
		sheet := sheetOf(q)
		for line := range strings.SplitSeq(sheet, "\n") {
			require.LessOrEqual(t, len(line), 80, line)
		}
		s := newStudent(sheet)
		for i, text := range strings.Split(sheet, "(level ")[1:] {
			text, _, _ = strings.Cut(text, fmt.Sprintf("\n%d. ", i+2))
			reply := s.solve(text)
			right, err := q.exercises[i].answer.matches(strings.ToLower(reply))
			require.NoError(t, err)
			require.True(t, right, "%+v\n%s\nThe student says %s, and the heap %s.", options, text, reply, q.exercises[i].answer.text)
		}
	}
}

func TestAnswersVary(t *testing.T) {
	for _, topic := range namesOf(dlmallocTopics) {
		for level := 1; level <= Levels; level++ {
			times := map[string]int{}
			for _, e := range newQuiz(t, Options{Topics: []string{topic}, Level: level, Count: 60}).exercises {
				answer, _, _ := strings.Cut(e.answer.text, " (")
				times[answer]++
				require.LessOrEqual(t, times[answer], 24, "%s at level %d: %s", topic, level, answer)
			}
			assert.GreaterOrEqual(t, len(times), 10, "%s at level %d", topic, level)
		}
	}
}

func TestLevelsAddTheirSubjects(t *testing.T) {
	for level, want := range map[int][3]bool{1: {}, 2: {true}, 3: {true, true, true}} {
		q := newQuiz(t, Options{Level: level, Count: 40})
		text := sheetOf(q)
		for _, e := range q.exercises {
			text += e.answer.text
		}
		got := [3]bool{strings.Contains(text, "dv   (free)"), strings.Contains(text, "tree bin"), strings.Contains(text, "realloc(")}
		assert.Equal(t, want, got, "level %d", level)
	}
}

func TestTheSeedDecides(t *testing.T) {
	body := func(seed uint64) string {
		_, rest, _ := strings.Cut(sheetOf(newQuiz(t, Options{Seed: seed, Count: 4})), "\n")
		return rest
	}
	first := body(7)
	assert.Equal(t, first, body(7))
	assert.NotEqual(t, first, body(8))
}

func TestRepliesAsPeopleTypeThem(t *testing.T) {
	rows := []row{{Span: chunk.Span{Chunk: 0x10000}, name: "F1"}, {name: "a"}, {name: "b"}, {name: "top"}}
	for _, test := range []struct {
		answer                answer
		right, wrong, unclear []string
	}{
		{number(0x10008, ""), []string{"0x10008", "10008", "65544", "65,544", "65.544", "65544,0", "６５５４４", "p = 0x00010008", "0x10000 + 8"}, []string{"0x10000", "0x65544"}, []string{"top", "0x", "-8"}},
		{number(27, ""), []string{"1b", "27", "24|3", "24 | cinuse | pinuse", "0x1b (live)"}, []string{"24", "0x27", "24 + pinuse"}, nil},
		{place("small bin 3", 24), []string{"small 3", "small bin 3", "s3", "smallbin[3]", "in small bin #3"}, []string{"small 30", "tree 3", "dv"}, []string{"3", "bin 3", "dv or top"}},
		{place("tree bin 0", 256), []string{"tree 0", "t0", "treebin 00"}, []string{"top", "small 0"}, nil},
		{place("dv", 24), []string{"dv", "the designated victim"}, []string{"top"}, nil},
		{names([]string{"F1", "top"}, "a", rows), []string{"f1 top", "top,f1", "top and f1", "f1+a+top", "0x10000 top"}, []string{"f1", "f1 b top", "none"}, []string{"f9"}},
		{names(nil, "a", rows), []string{"none", "nothing", "-", "only a"}, []string{"b"}, []string{"?", "не знаю"}},
		{number(26, ""), []string{"24/10", "24 / 10", "24/2"}, []string{"24/11", "24/01"}, nil},
		{number(27, ""), []string{"24/11", "0x18/11 (allocated)"}, []string{"24/1", "24/10"}, nil},
		{number(25, ""), []string{"24/1", "24 | allocated"}, []string{"24/0", "24 | allocated | previous allocated"}, nil},
		{count(16, ""), []string{"16", "16 bytes", "0x10"}, []string{"10"}, []string{"1e"}},
		{address(0x10000, rows), []string{"F1", "0x10000"}, []string{"a", "none"}, nil},
		{coalescingCase(3), []string{"3", "Case 3", "3 (previous)"}, []string{"case 2"}, []string{"5", "2 or 3"}},
	} {
		for want, replies := range map[string][]string{"true false": test.right, "false false": test.wrong, "false true": test.unclear} {
			for _, reply := range replies {
				right, err := test.answer.matches(normalized(reply))
				assert.Equal(t, want, fmt.Sprint(right, err != nil), reply)
			}
		}
	}
}

func TestAskingMarksAndExplains(t *testing.T) {
	q := newQuiz(t, Options{Topics: []string{"address"}, Level: 1, Count: 4})
	var out strings.Builder
	replies := "\nno idea\n " + strings.ToUpper(q.exercises[0].answer.text) + "\n0x8\n\nskip\n\nquit\n"
	require.NoError(t, q.Ask(strings.NewReader(replies), &out, style.Style{}))
	assert.Regexp(t, `(?s)Type a number.*Right: .*2 of 4.*The answer is.*3 of 4.*The answer is.*4 of 4.*1 of 3 right`, out.String())
	assert.Contains(t, out.String(), "p = "+q.exercises[1].answer.text)
}

func TestBadOptions(t *testing.T) {
	for message, options := range map[string]Options{
		`no topic "size"`: {Count: 1, Topics: []string{"bins", "size"}},
		"1, 2 or 3":       {Count: 1, Level: 4},
		"from 1 to 1000":  {},
		"32 or 64":        {Count: 1, Settings: settingsFor(heap.Options{Bits: 16})},
	} {
		_, err := New(options)
		assert.ErrorContains(t, err, message)
	}
}
