package lesson

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// pagesOf takes and returns lines that are joined by "/".
func pagesOf(text string, rows int) (shown []string) {
	lines := strings.Split(text, "/")
	for _, p := range paginate(lines, screen{10, rows}) {
		shown = append(shown, strings.Join(lines[p.start:p.end], "/"))
	}
	return shown
}

func TestPages(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		rows int
		want []string
	}{
		"a part starts a page":           {"title//## one/a//## two/b", 9, []string{"title//## one/a", "## two/b"}},
		"a question holds back":          {"## one//?? why/not//so", 9, []string{"## one//?? why/not", "## one//?? why/not//so"}},
		"an answer keeps what fits":      {"a/b//?? why//c/d", 4, []string{"a/b//?? why", "?? why//c/d"}},
		"a question keeps its picture":   {"a//b/c//?? why", 4, []string{"a//b/c", "b/c//?? why"}},
		"a long paragraph is cut":        {"a/b/c/d/e", 2, []string{"a/b", "c/d", "e"}},
		"a wrapped line takes more rows": {"0123456789a//b", 3, []string{"0123456789a", "b"}},
	} {
		assert.Equal(t, c.want, pagesOf(c.text, c.rows), name)
	}
}

func TestEveryLineOfTheCourseIsShownAndNoAnswerEarly(t *testing.T) {
	for _, l := range All() {
		lines := strings.Split(textOf(t, l), "\n")
		shown, pauses := 0, 0
		for _, p := range paginate(lines, screen{80, 23}) {
			assert.LessOrEqual(t, p.end-p.start, 23, l.Name)
			assert.Empty(t, strings.Join(lines[shown:p.fresh], ""), l.Name)
			if shown = p.end; p.asks {
				pauses++
			}
		}
		assert.Equal(t, len(lines)-1, shown, l.Name)
		assert.Equal(t, strings.Count(l.Source, "\n"+questionMark), pauses, l.Name)
	}
}

func TestKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"":                   "## one",
		"\r":                 "## two",
		"\rq\r":              "## two",
		"\r b":               "## two",
		"bb\x1b[C":           "## two",
		"\r\r\x1b[D\x1b[5~x": "## one",
		"\r\r\rb":            "## three",
	} {
		var out strings.Builder
		pager := Pager{Keys: strings.NewReader(keys), Out: &out, Size: func() (int, int) { return 80, 24 }}
		pager.Show(t.Context(), "## one\n## two\n## three\n")
		_, left, _ := strings.Cut(out.String(), leaveScreen)
		assert.Equal(t, want+"\r\n", left, "%q", keys)
	}
}
