package lab

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/tracker"
)

var courses = []struct {
	name, file string
	bits       int
}{{"classic", "classic", 64}, {"classic32", "classic", 32}, {"modern", "modern", 0}, {"cs107", "cs107", 0}}

// haystack has 5,000 calls that no planted fault minds, before some that all do.
func haystack() *Trace {
	w := newGenerator(7)
	w.random(5000, func() uint64 { return 1 + w.Uint64N(190) })
	w.random(1000, func() uint64 { return 1 + w.Uint64N(900) })
	return &Trace{Name: "t.rep", Calls: w.calls}
}

func TestPlantedFaults(t *testing.T) {
	faults := []struct {
		name    string
		kind    tracker.Kind
		says    string
		hasLine bool // marked in poor.h with the fault's name
	}{
		{"MISALIGNED", tracker.Misaligned, "4 bytes past a multiple of 8", false},
		{"OVERLAP", tracker.Overlap, "they share", false},
		{"OUTSIDE", tracker.OutsideHeap, "the heap runs from 0x10000000", false},
		{"WRITE", tracker.PayloadChanged, "wrote to byte 0 of", true},
		{"SHORT_COPY", tracker.PayloadChanged, "lost byte 200 of", false},
		{"EARLY_FREE", tracker.PayloadChanged, "lost byte 0 of", true},
		{"REFUSE", tracker.OutOfMemory, "returned NULL", false},
		{"CRASH", tracker.Crash, "SIGSEGV", true},
		{"RECURSE", tracker.Crash, "overflowed the stack", true},
		{"ASSERT", tracker.Crash, "failed assert(", true},
		{"EXIT", tracker.Crash, "called exit(3)", true},
		{"LOOP", tracker.Hang, "does not return", true},
		{"BAD_COUNT", tracker.HeapCorruption, "reported a bad heap", false},
	}
	for _, course := range courses {
		for _, fault := range faults {
			if course.bits == 32 && !slices.Contains([]string{"WRITE", "CRASH", "ASSERT", "LOOP"}, fault.name) {
				continue // only stacks are found in another way
			}
			if course.name != "modern" && slices.Contains([]string{"RECURSE", "EXIT", "EARLY_FREE"}, fault.name) {
				continue // another fault is of the same kind
			}
			t.Run(course.name+"/"+fault.name, func(t *testing.T) {
				if course.bits == 32 && !canRun32 {
					t.Skip("this needs an x86 processor")
				}
				t.Parallel()
				files := poor(t, course.file, fault.name)
				a := open(t, files, Options{Bits: course.bits})
				a.patience = time.Hour // so the loop has to be proved
				result := test(t, a, haystack())
				m := result.Mistake
				require.NotNil(t, m)
				assert.Equal(t, fault.kind, m.Kind)
				assert.Contains(t, m.Message, fault.says)
				assert.Greater(t, m.TraceLine, 5000)
				assert.Equal(t, tracker.Frame{File: "t.rep", Line: m.TraceLine}, m.At[len(m.At)-1])

				line := 1 + slices.IndexFunc(strings.Split(files["poor.h"], "\n"), func(s string) bool { return strings.Contains(s, "/* "+fault.name+" */") })
				switch {
				case !fault.hasLine:
					assert.Len(t, m.At, 1)
				case fault.kind == tracker.Hang: // any line of the loop will do
					assert.Equal(t, "reuse", m.At[0].Function)
				default:
					assert.Equal(t, line, m.At[0].Line, m.At)
				}
				if fault.name == "EXIT" {
					assert.Equal(t, []string{"giving up at 200"}, m.Shrunk.Printed)
				}
				assert.LessOrEqual(t, m.Shrunk.Calls(), 5)
				recording, _, err := a.Record(result)
				require.NoError(t, err)
				require.Len(t, recording.Findings, 1)
				assert.EqualValues(t, fault.kind, recording.Findings[0].Kind)
				assert.Equal(t, m.Shrunk.Calls()+1, recording.Findings[0].Call, "the page starts with the init function")
				requireWrittenTraceFails(t, a, m)
			})
		}
	}
}

func requireWrittenTraceFails(t *testing.T, a *Allocator, m *Mistake) {
	var text strings.Builder
	a.WriteTrace(&text, "short.rep", m.Shrunk)
	written := parse(t, text.String())
	assert.Empty(t, written.Notes, "the header is right")
	again := test(t, a, written).Mistake
	require.NotNil(t, again)
	assert.Equal(t, m.Kind, again.Kind)
	assert.Equal(t, written.Calls[len(written.Calls)-1].Line, again.TraceLine)
}

func TestSlowLeakShrinksToLargerRequests(t *testing.T) {
	for _, course := range []string{"classic", "modern", "cs107"} {
		a := open(t, poor(t, course, "LEAK"), Options{Bits: 64, Limit: 1 << 20})
		m := test(t, a, parse(t, strings.Repeat("a 0 500\nf 0\n", 3000))).Mistake
		require.NotNil(t, m)
		assert.Equal(t, tracker.OutOfMemory, m.Kind)
		assert.Equal(t, 2*(1<<20/512)+1, m.TraceLine)
		assert.LessOrEqual(t, m.Shrunk.Calls(), 11)
		assert.LessOrEqual(t, ledgerOf(m.Shrunk.run.calls).PeakBytes, uint64(1<<20/headroom), "a sound allocator could serve it")
		requireWrittenTraceFails(t, a, m)
	}
}

func TestUncheckedSbrkShrinks(t *testing.T) {
	a := open(t, bumpWith("if (p == (void *)-1) return NULL;", ""), Options{Limit: 1 << 20})
	m := test(t, a, parse(t, strings.Repeat("a 0 500\nf 0\n", 3000))).Mistake
	require.NotNil(t, m)
	assert.Contains(t, m.Message, "mem_sbrk(528) had just failed")
	assert.LessOrEqual(t, m.Shrunk.Calls(), 11)
}

func TestMistakeInALargeHeapShrinks(t *testing.T) {
	a := open(t, bumpWith("/*free*/", "if (mem_heapsize() > 200000) abort();"), Options{})
	m := test(t, a, haystack()).Mistake
	require.NotNil(t, m)
	assert.Greater(t, m.Calls(), 1000)
	assert.LessOrEqual(t, m.Shrunk.Calls(), 3)
}

func TestTraceWithNoBlocks(t *testing.T) {
	assert.Nil(t, test(t, open(t, bumpWith("/*init*/", "if (mem_sbrk(16) == (void *)-1) return -1;"), Options{}), parse(t, "f -1\n")).Mistake)
}

func TestSoundAllocatorsPass(t *testing.T) {
	for _, course := range courses {
		if course.bits != 32 || canRun32 {
			a := open(t, poor(t, course.file, "NONE"), Options{Bits: course.bits})
			requireSound(t, a)
			assert.Nil(t, test(t, a, haystack()).Mistake)
			assert.Empty(t, a.Notes)
		}
	}
}

func TestFirstMistakeComesBeforeItsEffects(t *testing.T) {
	a := open(t, poor(t, "modern", "WRITE"), Options{})
	m := test(t, a, parse(t, "a 0 304\na 1 16\n"+strings.Repeat("a 2 8\n", 500)+"f 0\n"+strings.Repeat("a 2 8\n", 500)+"f 1\n")).Mistake
	require.NotNil(t, m)
	assert.Equal(t, 503, m.TraceLine)
	assert.Equal(t, []uint64{2, 1}, []uint64{m.Block.ID, m.Other.ID})
	assert.Equal(t, 2, m.Block.AllocatedAt.Top().Line)
}

func TestCallocMustClear(t *testing.T) {
	files := poor(t, "modern", "NONE")
	files["mm.c"] = strings.Replace(files["mm.c"], "memset(payload, 0, count * size)", "payload", 1)
	a := open(t, files, Options{})
	m := test(t, a, BuiltInTraces()[4]).Mistake
	require.NotNil(t, m)
	assert.Contains(t, m.Message, "did not clear")
	assert.True(t, m.Shrunk.NeedsCalloc())
	assert.Equal(t, 3, m.Shrunk.Calls())
}
