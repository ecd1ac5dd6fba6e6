package draw_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/chunk"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/heap/textbook"
)

// printed runs a script, and returns its pictures.
func printed(t *testing.T, source string) (text string, lines int) {
	var out strings.Builder
	in, err := script.New("t.star", script.Config{Out: &out})
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, in.Run(t.Context(), source))
	for line := range strings.Lines(out.String()) {
		assert.LessOrEqual(t, style.Width(strings.TrimSuffix(line, "\n")), style.Columns, line)
		lines++
	}
	return out.String(), lines
}

// A golden file has scripts of one line, each after ">>> " and followed by
// exactly what it prints. UPDATE=1 rewrites the files.
func TestGoldenPictures(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.golden")
	require.NotEmpty(t, files)
	for _, file := range files {
		want, err := os.ReadFile(file)
		require.NoError(t, err)
		var cases []string
		for line := range strings.Lines(string(want)) {
			if source, ok := strings.CutPrefix(line, ">>> "); ok {
				text, _ := printed(t, source)
				cases = append(cases, line+text)
			}
		}
		got := strings.Join(cases, "\n")
		if os.Getenv("UPDATE") != "" {
			require.NoError(t, os.WriteFile(file, []byte(got), 0o600))
		}
		assert.Equal(t, string(want), got, file)
	}
}

func TestALargeHeapIsCondensedAndKeepsItsDamage(t *testing.T) {
	const large = `heap(guard=0)
blocks = [malloc(12 + i * 37 % 3000) for i in range(20000)]
[free(p) for p in blocks[::2]]
poke(blocks[12345] - 4, "AAAA")
`
	text, lines := printed(t, large+"dump()")
	assert.Less(t, lines, 48)
	assert.Regexp(t, `\? +blocks\[12345\] = `, text)
	assert.Contains(t, text, "in 10,000 chunks")

	text, lines = printed(t, large+"bins()")
	assert.Less(t, lines, 96)
	assert.Contains(t, text, "head is 0x41414141")
}

// hybrid is an allocator that has bitmaps or unlisted chunks beside plain lists.
type hybrid struct {
	heap.Allocator
	bitmaps  []string
	unlisted []heap.ChunkInfo
}

func (h hybrid) Unlisted() []heap.ChunkInfo { return h.unlisted }

func (h hybrid) Describe() *heap.Description {
	d := *h.Allocator.Describe()
	d.Bitmaps = h.bitmaps
	return &d
}

func TestBinsOfAnyAllocator(t *testing.T) {
	const list = "  the free list: head -> 0x1000c (4096) -> NULL"
	top := heap.ChunkInfo{Span: chunk.Span{Chunk: 0x20000, Size: 64}, State: heap.Top}
	for want, allocator := range map[string]hybrid{
		"map       00000000 00000000 00000000 00000001  (bins 31 to 0)\n" + list: {bitmaps: []string{"map"}},
		list + "\ntop       0x20000, 64 bytes, in no bin":                        {unlisted: []heap.ChunkInfo{top}},
	} {
		var err error
		allocator.Allocator, err = textbook.New(textbook.Options{List: textbook.Explicit})
		require.NoError(t, err)
		m, err := machine.Around("t", allocator, machine.Settings{})
		require.NoError(t, err)
		assert.Contains(t, draw.New(m, style.Style{}).Bins(), want)
		m.Close()
	}
}
