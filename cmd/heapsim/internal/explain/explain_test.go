package explain_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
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
