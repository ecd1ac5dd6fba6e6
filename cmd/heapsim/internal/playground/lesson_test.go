package playground

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
	b "github.com/heapsim/heapsim/cmd/heapsim/internal/view/browsertest"
)

const sample = `
print("""## Setting up

This line of prose is long enough that a terminal would have it wrapped
here. Two blocks:

    a = malloc(20)

    b = malloc(20)
""")
a = malloc(20)
b = malloc(20)
for p in [a, b]:
    print("this is a line of its own, however long it may be, and it is about", hex(p))

print("""
## Freeing

One more.

?? Where does a go?""")
c = malloc(1)
explain(1)
free(a)
explain(0)
expect(read(b, 1) != b"")
print("To a bin.")
free(b)

print("""
## To remember

  - One point, on
    two lines.
  - Another.

Next: heapsim lesson other""")
`

func TestALessonShowsItsTextWithItsCalls(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		lessons := []lesson.Lesson{{Number: 1, Name: "one", Title: "First", Source: sample}, {Number: 2, Name: "other", Title: "Second"}}
		assert.NoError(t, view.WritePlayground(w, pageData{Lessons: lessons, Settings: []setting{}}))
	})
	routes.HandleFunc("POST /run", func(w http.ResponseWriter, r *http.Request) {
		var request Request
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		answer, err := request.Answer(r.Context(), script.Limits{}, 0)
		assert.NoError(t, err)
		_, _ = w.Write(answer)
	})
	host := httptest.NewServer(routes)
	t.Cleanup(host.Close)

	const (
		shown  = "#lesson-text > :is(h3, p, pre), #lesson-text :is(ul li, .calls button), #lesson-steps .primary:not([hidden])"
		intro  = "Setting up|This line of prose is long enough that a terminal would have it wrapped here. Two blocks:|a = malloc(20)\n\nb = malloc(20)|"
		line   = "this is a line of its own, however long it may be, and it is about "
		asking = "Freeing|One more.|c = malloc(1)|Where does a go?|"
	)
	steps := []struct{ fragment, shown string }{
		{"call=0", intro + "Next"},
		{"call=2", intro + "a = malloc(20)|b = malloc(20)|" + line + "0x10008\n" + line + "0x10028|Next part"},
		{"call=2&section=1", "Freeing|One more.|Next"},
		{"call=3", asking + "Show the answer"}, // the question waits for the heap that it is about
		{"call=4", asking + "free(a)|To a bin.|Next part"},
		{"call=5&section=3", "To remember|One point, on two lines.|Another.|Next lesson"},
	}
	tab := b.Open(t, host.URL+"#lesson=one")
	for _, step := range steps {
		tab.Shows(shown, step.shown)
		tab.Expect("location.hash", "#lesson=one&"+step.fragment)
		tab.Reload()
		tab.Shows(shown, step.shown)
		tab.Press(b.Right)
	}

	// What follows a call waits for its last decision.
	tab.Press(b.Left + b.Up)
	tab.Shows(shown, asking+"free(a)|Next")
	tab.Press(b.End)
	tab.Click("#next-lesson")
	tab.Shows("#lesson-title", "Second")
}
