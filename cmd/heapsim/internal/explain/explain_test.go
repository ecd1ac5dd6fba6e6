package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/chunk/event"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
	"github.com/heapsim/heapsim/tracker"
)

// lastCall runs a script, without guards unless it asks for them, and returns
// the narration of its last call.
func lastCall(t *testing.T, source string) (story explain.Narration) {
	in, err := script.New("t.star", script.Config{Out: new(strings.Builder), OnMachine: func(m *machine.Machine) {
		narrator := explain.New(m)
		m.Watch(func(step *machine.Step) { story = narrator.Narrate(step) })
	}})
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, in.Run(t.Context(), "heap(guard=0); "+source))
	return story
}

func textOf(story explain.Narration) (text string) {
	for _, s := range story.Sentences {
		text += s.Text + "\n"
	}
	return text
}

const hole = "a = malloc(600); wall = malloc(4); free(a); "

func TestSentencesKnowTheirChunksAndWords(t *testing.T) {
	story := lastCall(t, hole+"d = malloc(20)")
	assert.Equal(t, "d = malloc(20)", story.Heading)
	assert.Equal(t, `20 + 4 for the head makes a 24-byte chunk: a small request
small bins 3 and 4 are empty, as is any larger small bin, and there is no dv
tree bin 2 is the lowest with a chunk; its smallest is 0x10000 (608 bytes)
take it out of tree bin 2, which is now empty
split: 24 bytes for d, and the other 584 become dv
d = 0x10008
`, textOf(story))

	assert.Equal(t, "root of tree bin 2", story.Sentences[3].Words[0].Role)
	split := story.Sentences[4]
	assert.Equal(t, []chunk.Span{{Chunk: 0x10000, Size: 24}, {Chunk: 0x10018, Size: 584}}, split.Chunks)
	assert.Equal(t, "0x10004  head of 0x10000: 0x261 -> 0x1b (24 | CINUSE | PINUSE)", split.Words[0].String())
	assert.Equal(t, "0x10260  prev_foot of 0x10260: 0x260 -> 0x248 (the foot of 0x10018, 584)", split.Words[2].String())
}

const four = "a = malloc(8); b = malloc(8); c = malloc(8); d = malloc(8); "

func TestReasons(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"heap(guard=8); malloc(65)", "65 + 8 (guard) + 4 (head) rounds up to an 80-byte chunk"},
		{"heap(footers=True); malloc(1)", "1 + 8 for the head and footer rounds up to a 16-byte chunk"},
		{"malloc(20); malloc(4028)", "top has exactly 4032 bytes, but some of top must always remain"},
		{"malloc(SIZE_MAX)", "would not fit in 32 bits, so the call fails at once\nreturns NULL"},
		{"heap(arena='68KiB'); malloc(5000)", "sbrk(8192) fails; from now on the heap grows by mmap alone\nmmap(8192) fails"},
		{"heap(fail_at=1); malloc(1)", "allocation 1 was set to fail"},
		{hole + "b = malloc(20); free(b)", "the next chunk is dv, 0x10018 (584 bytes)"},
		{hole + "b = malloc(20); free(wall)", "which is dv\nmerge: 584 + 16 = 600 bytes at 0x10018\nthe next chunk is top"},
		{hole + "malloc(580)", "split: 584 bytes for the request, and the other 24 stay free"},
		{hole + "p = malloc(596)", "the spare 8 bytes are too few for a chunk, so all 608 go to p"},
		{"heap(dlmalloc='2.8.6'); p = malloc(20); " + hole + "realloc(p, 99)", "together they have 632 bytes, which is enough"},
		{"malloc(1); p = malloc(300000); realloc(p, 900000)", "mremap moves the mapping"},
		{"memalign(64, 20)", "split: a lead of 56 bytes"},
		{"malloc(4000); sbrk(8); malloc(4100)", "that joins no segment"},
		{"mallopt(M_GRANULARITY, 5000)", "refused: the granularity must be a power of two"},
		{"heap(quarantine=100); free(malloc(20))", "the chunk goes into quarantine"},
		{"p = malloc(1); free(p); free(p)", "the tracker refuses the call"},
		{"heap(raw=True); p = malloc(1); malloc(1); free(p); free(p)", "heap-corruption: dlmalloc would abort"},
		{"heap(mmap=False, limit=4096); malloc(5000)", "within its limit of 4096 bytes; with no mmap, sbrk is asked next"},
		{"heap(limit=4096); malloc(5000)", "mmap(8192) fails: the system cannot supply that within its limit of 4096 bytes"},
		{"heap(limit=4096, quarantine=9000); free(malloc(3000)); p = malloc(3000)", "out of memory\nthe tracker empties its quarantine, and then tries again\n0x10000 has head"},

		{"heap(allocator='implicit'); " + four + "free(b)", "case 1: the previous block's footer says allocated, and the next block is allocated"},
		{"heap(allocator='implicit'); " + four + "free(c); free(b)", "case 2: the previous block's footer says allocated, and the next block, 0x1002c (16 bytes), is free"},
		{"heap(allocator='implicit'); " + four + "free(a); free(b)", "case 3: the previous block's footer leads to 0x1000c (16 bytes)"},
		{"heap(allocator='explicit'); " + four + "free(a); free(c); free(b)", "coalesce all three\nremove 0x1000c (16 bytes) from the free list"},
		{"heap(tags='header', fit='first'); " + four + "free(a); free(b)", "the previous block cannot be found"},
		{"heap(tags='header', fit='first'); ps = [malloc(4) for _ in range(40)]; [free(p) for p in ps[1:30]]; free(ps[0])", "coalesce with 25 more free blocks"},
		{"heap(fit='first', grow=64); " + four + "free(a); free(c); malloc(20)", "32 bytes are free in all, but no one block has 32: external fragmentation"},
		{"heap(fit='next', grow=64); " + four + "free(b); malloc(8)", "from 0x1003c, where the last search left off\nd is allocated\nwrap round to the beginning; a is allocated"},
		{"heap(fit='best'); " + four + "free(b); malloc(8)", "nothing can beat\n2 blocks visited: best fit chooses 0x1001c"},
		{"heap(fit='first'); [malloc(8) for _ in range(21)]", "and so on for 9 more; 21 blocks visited in all"},
		{"heap(allocator='segregated'); malloc(20)", "its size class is list 5 (sizes 32 to 63), which is empty\nthe next size class that has a free block is list 12"},
		{"heap(allocator='explicit', order='address'); " + four + "free(a); free(c)", "in address order, between 0x1000c and 0x1004c"},
		{"heap(fit='first'); malloc(1)", "internal fragmentation: 16 in the block - 1 of payload = 15 bytes"},
		{"heap(fit='first', quarantine=99999); realloc(malloc(8000), 8600)", "internal fragmentation: 9688 in the block - 8600 of payload"},

		{"p = malloc(8); write(p + 2, 'ab')", "write 2 bytes at 0x1000a, offset 2 of block #1 `p`"},
	} {
		assert.Contains(t, textOf(lastCall(t, c.source)), c.want, c.source)
	}
}

func TestLongRunsAreSummedUp(t *testing.T) {
	const segments = `heap(arena="16MiB"); mallopt(M_MMAP_THRESHOLD, -1); malloc(1 << 30)
blocks = []
for i in range(40):
    mallopt(M_MMAP_THRESHOLD, -1); blocks.append(malloc(8000))
    mallopt(M_MMAP_THRESHOLD, 0); malloc(9000)
for p in blocks: free(p)
malloc_trim(0)`
	for source, want := range map[string]string{
		"independent_calloc(5000, 8)": "into 5,000 live chunks",
		segments:                      "more unused segments are unmapped",
		"heap(quarantine=4096); [free(malloc(8)) for _ in range(256)]; free(malloc(4000))": "more chunks leave the quarantine",
	} {
		story := lastCall(t, source)
		assert.Contains(t, textOf(story), want)
		assert.Less(t, len(story.Sentences), 40)
	}
}

func TestOperatorsAreToldAsSuch(t *testing.T) {
	m, err := machine.New("app", machine.Settings{})
	require.NoError(t, err)
	defer m.Close()
	var out strings.Builder
	(&explain.Printer{Out: &out, Level: explain.Decisions}).Watch(m)
	site := m.Tracker.Site(tracker.Frame{File: "src/app.cpp", Line: 6})
	for _, call := range []machine.Call{{Op: machine.Malloc, Size: 1 << 32}, {Op: machine.Free}} {
		call.Family, call.Site = tracker.OperatorNewArray, site
		require.NoError(t, m.Do(&call, new(machine.Result)))
	}
	assert.Contains(t, out.String(), "app.cpp:6  new[](4294967296)\n  operator new[] calls malloc\n")
	assert.Contains(t, out.String(), "operator new[] throws std::bad_alloc")
	assert.Contains(t, out.String(), "delete[](NULL) does nothing")
}

// factsOnly is an allocator that keeps its decisions to itself.
type factsOnly struct{ heap.Allocator }

func (f factsOnly) Observe(observer event.Observer) {
	f.Allocator.Observe(func(ev event.Event) {
		if strings.HasPrefix(fmt.Sprintf("%T", ev), "event.") {
			observer(ev)
		}
	})
}

func TestAnAllocatorWithOnlyFacts(t *testing.T) {
	h, err := textbook.New(textbook.Options{List: textbook.Explicit})
	require.NoError(t, err)
	m, err := machine.Around("t", factsOnly{h}, machine.Settings{Raw: true})
	require.NoError(t, err)
	defer m.Close()
	narrator, text := explain.New(m), ""
	m.Watch(func(step *machine.Step) {
		story := narrator.Narrate(step)
		requireWholeStory(t, step, story)
		text += textOf(story)
	})
	var result machine.Result
	require.NoError(t, m.Do(&machine.Call{Op: machine.Calloc, Count: 1, Size: 5000}, &result))
	require.NoError(t, m.Do(&machine.Call{Op: machine.Realloc, Ptr: result.Ptr, Size: 8}, &result))
	assert.Contains(t, text, "write 0x1391 to the word at 0x1000c, which held 0x2390\n")
	assert.Contains(t, text, "0x1000c (5008 bytes) is now allocated\n")
	assert.Contains(t, text, "realloc is malloc, copy and free")

	require.NoError(t, m.Do(&machine.Call{Op: machine.Mallopt, Param: heap.Granularity, Value: heap.PageSize}, &result))
	require.NoError(t, m.Do(&machine.Call{Op: machine.Trim}, &result))
	assert.Contains(t, text, "this allocator has no such settings")
	assert.Contains(t, text, "this heap never shrinks")
}
