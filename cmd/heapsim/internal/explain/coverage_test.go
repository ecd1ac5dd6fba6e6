package explain_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/tracker"
)

// eventTypes reads the allocator's source, so that a new event cannot be missed.
func eventTypes(t *testing.T) []string {
	names := []string{"event.Wrote"}
	files, err := filepath.Glob("../../../../*/events*.go")
	require.NoError(t, err)
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok && !strings.HasSuffix(path, "_test.go") {
				if _, isStruct := spec.Type.(*ast.StructType); isStruct {
					names = append(names, file.Name.Name+"."+spec.Name.Name)
				}
			}
		}
	}
	require.Greater(t, len(names), 30)
	return names
}

// requireWholeStory checks that a narration tells of every event, once and in order.
func requireWholeStory(t *testing.T, step *machine.Step, story explain.Narration) {
	var printed strings.Builder
	(&explain.Printer{Out: &printed, Level: explain.EachWord}).Print(story)
	requireFitsTerminal(t, printed.String())

	told, unlisted := 0, 0
	whole := len(story.Sentences) > 0 && !strings.Contains(printed.String(), "unexplained")
	for _, s := range story.Sentences {
		whole = whole && s.From == told && s.To >= s.From && s.Text != ""
		told, unlisted = s.To, unlisted-len(s.Words)-s.MoreWords
	}
	for _, ev := range step.Events {
		if _, ok := ev.(event.Wrote); ok {
			unlisted++
		}
	}
	if !whole || told != len(step.Events) || unlisted != 0 {
		require.Fail(t, "events are left out", "%s\n%+v", &printed, step.Events)
	}
}

func TestEveryEventIsNarrated(t *testing.T) {
	seen, plans, growths := map[string]bool{}, map[decision.Plan]bool{}, map[event.Growth]bool{}
	for seed := range uint64(120) {
		w := newWorkload(t, randomChoices(seed, 2500), false)
		narrator := explain.New(w.Machine)
		w.Watch(func(step *machine.Step) {
			requireWholeStory(t, step, narrator.Narrate(step))
			for _, ev := range step.Events {
				seen[fmt.Sprintf("%T", ev)] = true
				switch e := ev.(type) {
				case decision.Planned:
					plans[e.Plan] = true
				case event.Grew:
					growths[e.How] = true
				}
			}
		})
		for w.step() {
		}
	}
	for _, name := range eventTypes(t) {
		assert.True(t, seen[name], "no workload emits %s", name)
	}
	assert.Len(t, plans, int(decision.MoveOutOfMapping)+1)
	assert.Len(t, growths, int(event.NewSegment)+1)
}

// FuzzDamage mixes calls with stray writes, and has everything narrated and drawn.
func FuzzDamage(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(randomChoices(seed, 600))
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		w := newWorkload(t, choices[:min(len(choices), 2000)], true)
		narrator, artist := explain.New(w.Machine), draw.New(w.Machine, style.Style{})
		w.Watch(func(step *machine.Step) { requireWholeStory(t, step, narrator.Narrate(step)) })
		for calls, more := 1, true; more; calls++ {
			if more = w.step(); calls%16 == 0 || !more {
				drawEverything(t, w, artist)
			}
		}
	})
}

func drawEverything(t *testing.T, w *workload, artist *draw.Artist) {
	findings := len(w.Tracker.Findings())
	dump := artist.Dump()
	requireFitsTerminal(t, dump+"\n"+artist.Bins())
	if len(w.Heap.Check()) > 0 {
		require.Contains(t, dump, "\n! ", "the dump hides damage")
	}
	for _, p := range append(w.pointers[:3:3], tracker.At(heap.Addr(w.Dlmalloc.Top().Next()))) {
		requireFitsTerminal(t, artist.HexdumpChunk(p.Addr())+"\n"+artist.Hexdump(p.Addr()-21, 100))
		require.NotContains(t, artist.Whatis(p), "\x1b")
	}
	require.Len(t, w.Tracker.Findings(), findings, "a picture made a finding")

	survey := draw.NewSurvey(w.Machine)
	for a := heap.Addr(0); uint64(a) < w.Settings.Heap.Arena; {
		role := survey.RoleOf(a)
		_, err := w.Heap.Bytes(a, 1)
		if role.Start != a || role.End <= a || (role.Kind == draw.Unmapped) != (err != nil) {
			require.Fail(t, "the roles do not tile the arena", "at %v: %#v\n%s", a, role, dump)
		}
		a = role.End
	}
}
