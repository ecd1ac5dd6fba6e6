package draw_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// printed runs a script, and returns its pictures with single spaces between words.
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
	return strings.Join(strings.Fields(out.String()), " "), lines
}

const three = "heap(guard=0); a = malloc(20); b = malloc(20); c = malloc(20); "

func TestPictures(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"dump()", "the heap is empty"},
		{three + "dump(); free(b); dump()", "20 bytes * 0x10018 24 - P free small bin 3, was b * 0x10030 24 C - live c = 0x10038, 20 bytes 0x10048"},
		{three + "dump(); free(b); d = malloc(20); dump()", "* 0x10018 24 C P live d = 0x10020"},
		{"heap(quarantine=99); a = malloc(1); free(a); dump()", "live a, freed and in quarantine"},
		{"sbrk(16); malloc(1); dump()", "0x10000 16 foreign"},
		{"heap(bits=64, arena='1TiB'); 変数の名前がとても長いです = malloc(1 << 30); dump()", "mapped 変数の名前がとても.. = 0xffbffff010"},
		{"heap(fit='first'); " + three + "free(b); bins()", "in address order 0x10018 (b), 24 bytes"},

		// The walk goes on after a damaged head, even one that the tags cannot give away.
		{three + "poke(b - 4, 'AAAA'); dump()", "! 0x10018 24 ? b = 0x10020, 20 bytes; its head is 0x41414141 0x10030 24 C P live c"},
		{three + "poke(a - 4, [48 + 3]); dump()", "its size, 48, runs over the chunk 0x10018"},
		{"heap(raw=True); " + three + "free(b); poke(a - 4, [0]); dump()", "0x10018 24 - P free small bin 3 0x10030 24 C - live c"},
		{"a = malloc(4); poke(a + 4, [0]); dump()", "! the guard of a has been written over"},
		{three + "free(b); poke(b, 'AAAA'); bins()", "head <-> 0x10018 (b) <-> ! broken link"},

		{three + "hexdump(a + 16, 8)", "payload of a (borrowed prev_foot) 0x1001c 1b 00 00 00 .... head of b: 24 | CINUSE | PINUSE"},
		{three + "free(a); hexdump(a + 16, 4)", "foot of 0x10000: 24, in the next prev_foot"},
		{"heap(footers=True, guard=0); a = malloc(8); hexdump(a + 8, 4)", "08 f0 07 f0 .... footer of a"},
		{"heap(guard=0); a = malloc(600); malloc(1); free(a); hexdump(a + 16, 8)", "parent of 0x10000: the head of tree bin 2"},
		{"a = malloc(1); hexdump(a, SIZE_MAX)", "0x11000 not mapped"},

		{three + "whatis(a + 19)", "byte 19 of the payload of a; a live chunk borrows this word"},
		{three + "free(b); whatis(b)", "is the fd of 0x10018: the head of small bin 3; the chunk 0x10018 (24 bytes) is free, in small bin 3"},
		{three + "free(b); d = malloc(20); whatis(b)", "the pointer is stale, since its block, #2, has been freed"},
		{"a = malloc(1); print(whatis(a + 1).split(';')[0])", "0x10009 is in the guard of a"},
	} {
		text, _ := printed(t, c.source)
		assert.Contains(t, text, c.want, c.source)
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
	assert.Contains(t, text, "? blocks[12345] = ")
	assert.Contains(t, text, "in 10,000 chunks")

	text, lines = printed(t, large+"bins()")
	assert.Less(t, lines, 96)
	assert.Contains(t, text, "head is 0x41414141")
}
