package site

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	b "github.com/heapsim/heapsim/cmd/heapsim/internal/view/browsertest"
)

func TestMain(m *testing.M) { b.Main(m) }

var buildOnce = sync.OnceValues(func() (built, error) { return build(context.Background()) })

func TestSite(t *testing.T) {
	dir := t.TempDir()
	made, err := buildOnce()
	require.NoError(t, err)
	size, err := made.write(filepath.Join(dir, "course"), playground.Page{})
	require.NoError(t, err)
	assert.Less(t, size, 4_000_000)
	host := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer host.Close()

	t.Run("scripts", func(t *testing.T) { b.InEach(t, host.URL+"/course/", testScripts) })
	t.Run("lessons", func(t *testing.T) { b.InEach(t, host.URL+"/course/", testLessons) })
	t.Run("phone", func(t *testing.T) { b.InEach(t, host.URL+"/course/", testPhone) })
}

func TestASiteReplacesOnlyASite(t *testing.T) {
	dir := t.TempDir()
	made, err := buildOnce()
	require.NoError(t, err)
	for range 2 {
		_, err := made.write(dir, playground.Page{})
		require.NoError(t, err)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("<!doctype html><title>My course</title>"), 0o600))
	_, err = made.write(dir, playground.Page{})
	assert.ErrorContains(t, err, "index.html: not replaced")
}

func TestAChangedCloneIsNotMixedWithThisProgram(t *testing.T) {
	for _, changed := range []string{"lesson/course/01-headers.star", "lesson/course/99-new.star", "view/web/row.js"} {
		clone := t.TempDir()
		for _, dir := range []string{"lesson/course", "view/web"} {
			require.NoError(t, os.CopyFS(filepath.Join(clone, dir), os.DirFS(filepath.Join("..", dir))))
		}
		require.True(t, isBuiltFrom(clone))
		require.NoError(t, os.WriteFile(filepath.Join(clone, changed), []byte("edited"), 0o600))
		assert.False(t, isBuiltFrom(clone), changed)
	}
}

func TestWithoutGo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Write(t.Context(), t.TempDir(), playground.Page{})
	assert.ErrorContains(t, err, "needs Go and a clone")
}

func runScript(tab *b.Tab, source string) {
	tab.Eval(fmt.Sprintf(`text.value = %q; text.dispatchEvent(new Event("input")); run.click()`, source))
}

func testScripts(t *testing.T, tab *b.Tab) {
	tab.Shows("#lesson-title", lesson.All()[0].Title)
	tab.Click("#to-editor")
	tab.Shows("#status", "no findings")

	// Mappings lie at the arena's far end, so these show its whole size.
	for _, bits := range []int{32, 64} {
		source := fmt.Sprintf("heap(bits=%d)\nprint([hex(malloc(n)) for n in [20, 5000, 300000, 3000000]])", bits)
		answer, err := playground.Request{Source: source}.Answer(t.Context(), script.Limits{}, 0)
		require.NoError(t, err)
		var native struct{ Output []struct{ Texts []string } }
		require.NoError(t, json.Unmarshal(answer, &native))
		runScript(tab, source)
		tab.Shows("#output pre", native.Output[0].Texts[0])
	}

	for source, complaint := range map[string]string{
		"n = 0\nwhile True:\n    n += 1":         "script.star:2: this loop seems endless",
		"def f(n):\n    return f(n + 1)\nf(0)":   "calls nest more than",
		"s = 'x'\nwhile True:\n    s = s + s\n ": "memory",
	} {
		runScript(tab, source)
		tab.Mentions("#status", complaint)
		assert.NotContains(t, tab.Eval(b.Texts("#status")), "--max")
	}

	// Stop ends a worker that is stuck in one operation. It comes with Run, so that no time limit can be first.
	runScript(tab, "free(malloc(1))")
	tab.Shows("#status", "no findings")
	tab.Eval(`text.value = "a = [0]\nfor _ in range(8):\n    a = [a] * 100\na == a"; run.click(); document.getElementById("stop").click()`)
	tab.Shows("#status", "Stopped.")
	runScript(tab, "free(malloc(8))")
	tab.Shows("#call, #status", "call 0 of 2|no findings")
}

// testLessons steps through every lesson both ways, and holds the panels against the story.
func testLessons(t *testing.T, tab *b.Tab) {
	walker, err := os.ReadFile("testdata/walk.js")
	require.NoError(t, err)
	tab.Eval(string(walker))
	tab.Resize(1024, 768) // where a lesson's pictures have least room, but for a phone
	for _, l := range lesson.All() {
		tab.Eval(`location.hash = "lesson=` + l.Name + `"`)
		tab.Expect(`document.title`, l.Title+" · heapsim")
		tab.Expect(`document.body.matches(".blank")`, "false")
		assert.Empty(t, tab.Eval("walkLesson()"), l.Name)
	}
	claims, _ := strconv.Atoi(tab.Eval("claims"))
	assert.Greater(t, claims, 40, "the story's wording has changed, so too little of it is checked")
}

func testPhone(t *testing.T, tab *b.Tab) {
	// Two panels share the screen, and the page itself never scrolls.
	share := func(text, picture string) {
		t.Helper()
		tab.Expect(fmt.Sprintf(`[%q, %q].map((id) => document.getElementById(id).getBoundingClientRect())
			.every((box) => box.height > 120 && box.width > 250 && box.bottom <= innerHeight && box.right <= innerWidth)`, text, picture), "true")
		assert.Equal(t, "0 0", tab.Eval(`[document.documentElement.scrollWidth - innerWidth, document.documentElement.scrollHeight - innerHeight].join(" ")`))
	}
	for _, size := range [][2]int{{390, 700}, {320, 568}, {844, 390}} {
		tab.Resize(size[0], size[1])
		tab.Eval(`location.hash = "lesson=merging"`)
		tab.Click(`[data-tab="memory"]`)
		tab.Click("#next")
		share("lesson", "memory")

		tab.Click("#to-editor")
		tab.Shows("#status", "no findings")
		share("source", "memory")
		tab.Click(`#steps [data-do="next-call"]`)
		tab.Click(`[data-tab="story"]`)
		tab.Shows("#story h3", "a = malloc(20)")
		share("story", "memory")
		tab.Click("#rows .top")
		tab.Click(`[data-tab="words"]`)
		tab.Shows("#chunk-title b", "top")
		share("story", "words")
	}
}
