package lesson

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

func run(t *testing.T, l Lesson, flags ...machine.Choice) (string, *report.Outcome) {
	var out strings.Builder
	in, err := script.New(l.Name+".star", script.Config{Out: &out, Flags: flags})
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, in.Run(t.Context(), l.Source), flags)
	return out.String(), in.Finish()
}

func TestEachLessonIsTrue(t *testing.T) {
	course := All()
	for i, l := range course {
		t.Run(l.Name, func(t *testing.T) {
			text, outcome := run(t, l)
			assert.Contains(t, l.Source, "expect(")
			assert.Empty(t, outcome.Failures)
			assert.Nil(t, outcome.Stopped)
			assert.Equal(t, strings.Contains(text, "mistakes on purpose"), !outcome.Clean(), "mistakes are made if and only if it says so")
			if i+1 < len(course) {
				assert.True(t, strings.HasSuffix(text, "Next: heapsim lesson "+course[i+1].Name+"\n"))
			}
			for line := range strings.SplitSeq(text, "\n") {
				assert.LessOrEqual(t, style.Width(line), style.Columns, line)
			}
		})
	}
}

func TestLessonsRunOnOtherHeaps(t *testing.T) {
	others := map[string]string{"bits": "64", "dlmalloc": "2.8.6", "align": "64", "footers": "true", "fit": "worst", "guard": "16", "arena": "68KiB"}
	for name, value := range others {
		for _, l := range All() {
			text, _ := run(t, l, machine.Choice{Name: name, Value: value})
			assert.Contains(t, text, "## To remember", "%s with --%s %s", l.Name, name, value)
		}
	}
}

func TestPagesBreakAtPartsAndThenAtParagraphs(t *testing.T) {
	assert.Equal(t, [][]string{
		{"title", "## one", "a", ""},
		{"## two", ""},
		{"b", "c", "d", "e"},
		{"f"},
	}, paginate("title\n## one\na\n\n## two\n\nb\nc\nd\ne\nf\n", 4))
}

func TestTheReaderCanStop(t *testing.T) {
	for keys, wantLast := range map[string]string{"\n\n": "## three", "\nq\n": "## two", "": "## one"} {
		var out strings.Builder
		Pager{Out: &out, Keys: strings.NewReader(keys), Rows: 24}.Show("## one\n## two\n## three\n")
		text := out.String()
		assert.True(t, strings.HasPrefix(text[strings.LastIndex(text, "## "):], wantLast), "%q gives %q", keys, text)
	}
}
