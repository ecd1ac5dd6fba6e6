package view

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/heap/decision"
)

// churn makes every kind of call, in an arena small enough that the break fails.
const churn = `
seed, dlmalloc = [%d], %s
def random(n):
    seed[0] = (seed[0] * 6364136223846793005 + 1442695040888963407) %% (1 << 64)
    return (seed[0] >> 33) %% n
def size():
    return 1 + random([40, 250, 600, 600, 3000, 30000, 70000][random(7)])

mallopt(M_MMAP_THRESHOLD, 40000)
mallopt(M_TRIM_THRESHOLD, 8192)
live = []
for turn in range(900):
    kind, n = random(24), size()
    if turn == 300:
        malloc(600000)  # fails, so later segments are mapped
    if live and (kind < 8 or turn %% 300 > 240):
        free(live.pop(random(len(live)))[0])
    elif live and kind < 11:
        i = random(len(live))
        live[i] = (realloc(live[i][0], n), n)
    elif live and kind < 13:
        p, n = live[random(len(live))]
        memset(p, turn, random(n + 1))
    elif kind == 13:
        live.append((memalign(32 << random(8), n), n))
    elif kind == 14:
        live.append((calloc(1, n), n))
    elif kind == 15 and dlmalloc:
        live += [(p, 9) for p in independent_comalloc([9, n, 300]) or []]
    elif kind == 16 and dlmalloc:
        sbrk(8 * random(9)) if random(3) == 0 else malloc_trim(0)
    else:
        live.append((malloc(n), n))
    live = [block for block in live if block[0]]
`

func choices(text string) (chosen []machine.Choice) {
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		chosen = append(chosen, machine.Choice{Name: name, Value: value})
	}
	return chosen
}

func record(t *testing.T, source, settings string, calls Range) *Recording {
	t.Helper()
	recording, err := recordScript(t.Context(), "test.star", source, choices(settings), calls)
	require.NoError(t, err)
	return recording
}

// runBeside runs a script again, and shows each recorded call's scene beside the machine.
func runBeside(t *testing.T, recording *Recording, source, settings string, compare func(*scene, *machine.Machine, *machine.Step) string) {
	t.Helper()
	played, calls, wrong := &playback{t: t, batches: recording.Batches}, 0, ""
	in, err := script.New("test.star", script.Config{Flags: choices(settings), Out: io.Discard, OnMachine: func(m *machine.Machine) {
		m.Watch(func(step *machine.Step) {
			if calls++; wrong == "" && recording.First <= calls && calls <= recording.Last {
				played.nextCall()
				if wrong = compare(played.scene, m, step); wrong != "" {
					wrong = fmt.Sprintf("after call %d, %v: %s", calls, &step.Call, wrong)
				}
			}
		})
	}})
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, in.Run(t.Context(), source))
	require.Empty(t, wrong)
	assert.Empty(t, played.batches)
	assert.Empty(t, played.batch.Calls)
}

func TestChangesGiveTheHeapsOwnWalk(t *testing.T) {
	seen := map[any]bool{}
	for seed, test := range []struct {
		settings string
		calls    Range
	}{
		{"guard=0", Range{}},
		{"dlmalloc=2.8.6 bits=64 footers=true", Range{}},
		{"dlmalloc=2.8.6 raw=true align=32", Range{}},
		{"guard=5 quarantine=4000", Range{}},
		{"fit=best guard=5 quarantine=4000", Range{}},
		{"allocator=explicit tags=free-footer fit=next bits=64", Range{}},
		{"allocator=segregated tags=header order=address raw=true", Range{First: 300}},
		{"bits=64", Range{First: 500, Last: 700}},
	} {
		dlmalloc := map[bool]string{true: "False", false: "True"}[strings.Contains(test.settings, "fit") || strings.Contains(test.settings, "allocator")]
		source, settings := fmt.Sprintf(churn, seed, dlmalloc), test.settings+" arena=640KiB"
		recording := record(t, source, settings, test.calls)
		seen["batches"] = seen["batches"] || len(recording.Batches) > 1
		runBeside(t, recording, source, settings, func(s *scene, m *machine.Machine, step *machine.Step) string {
			for _, ev := range step.Events {
				switch e := ev.(type) {
				case event.Grew:
					seen[e.How] = true
				case event.SystemCall:
					seen[e.Call] = true
				case decision.Releasing:
					seen["release"] = true
				}
			}
			if want, got := pictureOfHeap(t, m.Heap), s.picture(recording.Format); !reflect.DeepEqual(want, got) {
				assert.Equal(t, want, got)
				return "the pictures differ under " + settings
			}
			return s.wrongWord(recording.Format, m.Heap)
		})
	}
	for _, kind := range []any{"batches", "release", event.Appended, event.Prepended, event.NewSegment, event.SbrkDown, event.Munmap, event.Mremap} {
		assert.True(t, seen[kind], "no workload has %T %[1]v", kind)
	}
}

func TestWordsAreTheArenasEvenWhenDamaged(t *testing.T) {
	for _, l := range lesson.All() {
		recording := record(t, l.Source, "", Range{})
		runBeside(t, recording, l.Source, "", func(s *scene, m *machine.Machine, _ *machine.Step) string {
			return s.wrongWord(recording.Format, m.Heap)
		})
	}
}

// afterEachCall returns what describe says of each call's scene.
func afterEachCall(t *testing.T, recording *Recording, describe func(*scene) string) (said []string) {
	played := &playback{t: t, batches: recording.Batches}
	for range recording.Last - recording.First + 1 {
		played.nextCall()
		said = append(said, describe(played.scene))
	}
	return said
}

func damaged(s *scene) string {
	var names []string
	for _, d := range s.damage {
		names = append(names, cmp.Or(s.chunks[d.Chunk].Name, s.chunks[d.Chunk].State))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func TestDamage(t *testing.T) {
	const blocks = "a = malloc(12)\nb = malloc(12)\n"
	for name, test := range map[string]struct {
		source, settings string
		want             []string
	}{
		"an overrun lasts until the chunk is freed": {`write(a + 12, "x"); malloc(1); free(a)`, "", []string{"a", "a", ""}},
		"a head can be mended":                      {`poke(b - 4, "x"); poke(b - 4, [0x13])`, "raw=true", []string{"b", ""}},
		"the last check finds an unchecked write":   {`poke(b + 12, "x"); malloc(1)`, "", []string{"", "b"}},
		"a write that jumps the guard":              {`write(a + 26, "x")`, "", []string{"b"}},
		"a footer is its block's":                   {`poke(b - 8, "x")`, "allocator=implicit", []string{"a"}},
		"an overrun that free notices goes with it": {`poke(b + 12, "x"); free(b); malloc(1)`, "", []string{"", "", ""}},
		"a bad read damages nothing":                {`read(a + 12, 1)`, "", []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, afterEachCall(t, record(t, blocks+test.source, test.settings, Range{First: 3}), damaged))
		})
	}
}

func TestNamesFollowTheVariables(t *testing.T) {
	recording := record(t, "p = malloc(4)\nlist = [p]\np = None\nq = malloc(4)\nfree(list[0])", "quarantine=100", Range{})
	assert.Equal(t, []string{"p", "list[0]", "(freed)"}, afterEachCall(t, recording, func(s *scene) string { return s.chunks[0x10000].Name }))
}

func TestNamesAreThereWhenTheStoryUsesThem(t *testing.T) {
	recording := record(t, "def three(): return malloc(4), malloc(4), malloc(4)\na, b, c = three()\nfree(b)", "guard=0", Range{})
	played := &playback{t: t, batches: recording.Batches}
	for range 3 {
		played.nextCall()
	}
	played.apply(t, played.batch.Calls[0].Decisions[0].Changes)
	assert.Equal(t, "b c", played.chunks[0x10010].Name+" "+played.chunks[0x10020].Name)
}

func TestTopStaysWhileItIsTrimmed(t *testing.T) {
	played := &playback{t: t, batches: record(t, "free(malloc(100000))\nmalloc_trim(0)", "", Range{}).Batches}
	played.nextCall()
	played.nextCall()
	for _, d := range played.batch.Calls[0].Decisions {
		played.apply(t, d.Changes)
		top := played.chunks[0x10000]
		require.Equal(t, "top", top.State)
		require.Less(t, top.Size, played.regions[0x10000].Size)
	}
}

func TestBlocksKnowTheirCalls(t *testing.T) {
	for _, settings := range []string{"", "raw=true", "allocator=explicit"} {
		recording := record(t, "a = malloc(4)\nb = malloc(4)\nb = realloc(b, 4)\nrealloc(a, 99)\nfree(a)", settings, Range{First: 2})
		played := &playback{t: t, batches: recording.Batches}
		played.nextCall()
		a := played.chunks[map[bool]uint64{false: 0x10000, true: 0x1000c}[recording.Format.Noun == "block"]]
		assert.Equal(t, "a 1 test.star:1 4", fmt.Sprint(a.Name, " ", a.Born, " ", a.Site, " ", recording.Freed[a.ID]), settings)
	}
}

func TestOnlyOneBlockHasAVariablesName(t *testing.T) {
	recording := record(t, "for i in range(300):\n  p = malloc(4)\n  malloc(4)\n  malloc(4)", "", Range{})
	counts := afterEachCall(t, recording, func(s *scene) (names string) {
		for _, p := range s.chunks {
			if p.Name == "p" {
				names += "p"
			}
		}
		return names
	})
	assert.Equal(t, []string{"p"}, slices.Compact(counts))
}

func TestFindingsAndOutputKnowTheirCalls(t *testing.T) {
	recording := record(t, `
print("first")
explain(1)
a = malloc(8)
expect(False, "no")
b = malloc(8)
free(a)
print("then")
free(a)`, "", Range{})
	var found []string
	for _, f := range recording.Findings {
		found = append(found, fmt.Sprint(f.Kind, " ", f.Call))
	}
	assert.Equal(t, []string{"expect failed 1", "double-free 4", "leak 2"}, found)
	assert.Equal(t, []printed{{0, []string{"first\n"}}, {3, []string{"then\n"}}}, recording.Output)
	assert.False(t, recording.Clean)
}

func TestAnEndlessScriptIsStoppedAtTheLimit(t *testing.T) {
	recording, err := recordScript(t.Context(), "loop.star", "while True: free(malloc(1))", nil, Range{MaxCalls: 10})
	require.ErrorContains(t, err, "loop.star:1: this loop seems endless: more than 10 calls")
	assert.Equal(t, 10, recording.Last)
}

func TestExecStartsAFreshHeap(t *testing.T) {
	const log = "==7== Command: a\n--7-- malloc(8) = 0x100\n--7-- malloc(8) = 0x200\n==7== Command: b\n--7-- malloc(8) = 0x100\n"
	reader, err := trace.NewReader("log", strings.NewReader(log), trace.Options{})
	require.NoError(t, err)
	recording, err := recordTrace(t.Context(), "log", reader, Range{})
	require.NoError(t, err)
	assert.Equal(t, []string{"2", "3", "2"}, afterEachCall(t, recording, func(s *scene) string { return fmt.Sprint(len(s.chunks)) }))
}

func TestTheSameScriptGivesTheSamePage(t *testing.T) {
	var pages [2]bytes.Buffer
	for i := range pages {
		require.NoError(t, record(t, fmt.Sprintf(churn, 1, "True"), "", Range{Last: 200}).WritePage(&pages[i]))
	}
	assert.True(t, bytes.Equal(pages[0].Bytes(), pages[1].Bytes()))
}

func TestTooManyCallsAreFoundWithoutRecording(t *testing.T) {
	drive := scriptDriver("t.star", "[malloc(1) for _ in range(20)]", nil)
	for calls, refused := range map[Range]bool{
		{MaxCalls: 19}: true, {MaxCalls: 20}: false, {First: 2, MaxCalls: 19}: false, {Last: 19, MaxCalls: 19}: false,
	} {
		_, isRefusal := errors.AsType[*TooManyCalls](CheckLength(t.Context(), "t.star", calls, drive))
		assert.Equal(t, refused, isRefusal, calls)
	}
}
