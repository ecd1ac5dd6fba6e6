package explain_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bins"
	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/decision"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// allEvents must be exactly those that the workloads emit.
var allEvents = []event.Event{
	event.Wrote{}, event.Marked{}, event.Split{}, event.Merged{}, event.Listed{}, event.Unlisted{}, event.Requested{},
	event.Failed{}, event.Freeing{}, event.Copied{}, event.Zeroed{}, event.SystemCall{}, event.Grew{},
	bins.Placed{}, bins.Replaced{}, bins.Searching{}, bins.Examined{}, bins.Stepped{},
	decision.Missed{}, decision.PreferredDV{}, decision.Chose{}, decision.RetiredDV{}, decision.GivingBack{},
	decision.FoundPrevious{}, decision.FoundNext{}, decision.Resizing{}, decision.Planned{}, decision.Aligning{},
	decision.Aligned{}, decision.Carving{}, decision.OverMmapThreshold{}, decision.Growing{}, decision.BreakMoved{},
	decision.Closing{}, decision.OverTrimMark{}, decision.Trimming{}, decision.Releasing{}, decision.TrimDisabled{},
	textbook.Searching{}, textbook.Visited{}, textbook.Searched{}, textbook.Growing{}, textbook.Coalescing{},
	textbook.Linked{}, textbook.Aligning{},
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

var dlmallocTerms = regexp.MustCompile(`\b(chunks?|bins?|top|dv|prev_foot|[CP]INUSE)\b`)

// requireOwnTerms checks that a text about a textbook's heap has none of dlmalloc's terms.
func requireOwnTerms(t *testing.T, w *workload, text string) {
	if w.Dlmalloc == nil && dlmallocTerms.MatchString(text) {
		require.Fail(t, "one of dlmalloc's terms", text)
	}
}

func TestEveryEventIsNarrated(t *testing.T) {
	seen, plans, growths := map[string]bool{}, map[decision.Plan]bool{}, map[event.Growth]bool{}
	for seed := range uint64(160) {
		w := newWorkload(t, randomChoices(seed, 2500), false)
		narrator := explain.New(w.Machine)
		w.Watch(func(step *machine.Step) {
			story := narrator.Narrate(step)
			requireWholeStory(t, step, story)
			for _, s := range story.Sentences {
				if !s.Mistake && step.Err == nil {
					requireOwnTerms(t, w, s.Text)
				}
			}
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
	for _, ev := range allEvents {
		assert.Contains(t, seen, fmt.Sprintf("%T", ev))
	}
	assert.Len(t, seen, len(allEvents))
	assert.Len(t, plans, int(decision.MoveOutOfMapping)+1)
	assert.Len(t, growths, int(event.NewSegment)+1)
}

// FuzzDamage mixes calls with stray writes, and has everything narrated and drawn.
func FuzzDamage(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(randomChoices(seed, 600+int(seed%4)))
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		w := newWorkload(t, choices[:min(len(choices), 2000)], len(choices)%4 != 0)
		narrator, drawer := explain.New(w.Machine), draw.New(w.Machine, style.Style{})
		w.Watch(func(step *machine.Step) { requireWholeStory(t, step, narrator.Narrate(step)) })
		for calls, more := 1, true; more; calls++ {
			if more = w.step(); calls%16 == 0 || !more {
				drawEverything(t, w, drawer)
			}
		}
	})
}

func drawEverything(t *testing.T, w *workload, drawer *draw.Drawer) {
	findings := len(w.Tracker.Findings())
	places := func() (text string) {
		for _, p := range append(w.pointers[:4:4], tracker.At(w.Heap.Break()-8), tracker.At(chunk.Reserved)) {
			text += drawer.HexdumpChunk(p.Addr()) + drawer.Hexdump(p.Addr()-40, 200) + drawer.Whatis(p)
		}
		return text + drawer.Bins()
	}
	withoutWalk := places()
	dump := drawer.Dump()
	require.Equal(t, places(), withoutWalk, "a walk of the whole heap changes a picture")
	requireFitsTerminal(t, dump+"\n"+drawer.Bins())
	requireOwnTerms(t, w, dump+drawer.Bins())
	if len(w.Heap.Check()) > 0 {
		require.Contains(t, dump, "\n! ", "the dump hides damage")
	}
	for _, p := range append(w.pointers[:3:3], tracker.At(w.Heap.Break()-8)) {
		requireFitsTerminal(t, drawer.HexdumpChunk(p.Addr())+"\n"+drawer.Hexdump(p.Addr()-21, 100))
		requireOwnTerms(t, w, drawer.HexdumpChunk(p.Addr())+drawer.Whatis(p))
		require.NotContains(t, drawer.Whatis(p), "\x1b")
	}
	require.Len(t, w.Tracker.Findings(), findings, "a picture made a finding")

	survey := draw.NewSurvey(w.Machine)
	for a := heap.Addr(0); uint64(a) < w.Settings.Heap.Arena; {
		role := survey.RoleOf(a)
		_, err := w.Heap.Bytes(a, 1)
		if role.Start != a || role.End <= a || role.Unmapped != (err != nil) {
			require.Fail(t, "the roles do not tile the arena", "at %v: %#v\n%s", a, role, dump)
		}
		a = role.End
	}
}
