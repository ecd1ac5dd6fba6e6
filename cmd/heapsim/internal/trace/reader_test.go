package trace

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
)

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for _, test := range []struct {
		text    string
		options Options
		want    string
	}{
		{text: " \n", want: "t: the trace is empty"},
		{text: "# nothing\n", want: "t: the trace is empty"},
		{text: "= Start\r+ 0x10 0x8\r", want: "t:1: its lines end in a bare CR"},
		{text: "a 0 1\nf 0\na 1 1\na 1 1\n", options: Options{MaxBlocks: 1}, want: "t:4: more than 1 blocks are live; raise --max-blocks"},
		{text: "\nHello there", want: `t:2: "Hello there" does not start a course trace`},
		{text: "\x89PNG\r\n\x1a\n\x00", want: "t:1: not a trace: this is binary data"},
		{text: "a 0 1\nx 1\n", want: `t:2: unknown call "x"`},
		{text: "a 0 -5", want: `t:1: the size "-5" is not a number`},
		{text: "a 0 18446744073709551616", want: `t:1: the size "18446744073709551616" is not a number`},
		{text: "r 0", want: "t:1: the size is missing"},
		{text: "f 0 \x1b[2J", want: `t:1: unexpected "\x1b[2J"`},
		{text: "1\n2\na 0 1", want: "t:3: the header has 2 of its 4 numbers"},
		{text: "= Start\n+ 0x10\n", want: "t:2: the size is missing"},
		{text: "= Start\n> 0x10 0x1\n", want: `t:2: the ">" of a realloc has no "<"`},
		{text: "< 0x10\n- 0x10\n", want: `t:2: expected the ">" of the realloc on line 1`},
		{text: "==7== Memcheck\n", want: "t: this valgrind log has no calls in it; run valgrind with --trace-malloc=yes"},
		{text: "==7== \n--7-- calloc(5) = 0x10\n", want: `t:2: cannot read the arguments of "calloc"`},
		{text: "heapsim trace 3\n", want: "t:1: this trace is in version 3 of the format, and this heapsim reads up to version 2"},
		{text: recordedHeader + "free 0x10 3", want: "t:4: stack 3 has not been declared"},
		{text: recordedHeader + "stack 9", want: "t:4: stack 9 is out of order; expected 1"},
		{text: recordedHeader, options: Options{PID: 8}, want: "t: no process 8: this trace has [7]"},
		{text: "f 0\nf 1\nf 2\n", options: Options{MaxLines: 2}, want: "t:3: more than 2 lines; raise --max-lines"},
		{text: "f 0\r\nf 10\n", options: Options{MaxLine: 3}, want: "t:2: line is longer than 3 bytes; raise --max-line"},
		{text: strings.Repeat("@ a:[0x1] - 0x10\n", 3) + usualRoom, options: Options{MaxLines: 2}, want: "t:3: more than 2 lines"},
		{text: "@ a:[0x1] - 0x10\n@ a:[0x1] - 0x100\n" + usualRoom, options: Options{MaxLine: 16}, want: "t:2: line is longer than 16 bytes"},
		{text: "@ a:[0x1] - 0x10\n@ a:[0x1] + 0x 0x20\n" + usualRoom, want: `t:2: the address "0x" is not a number`},
		{text: "a 0 1\nf 0 and more\n", want: `t:2: unexpected "and more" at the end of the line; the line is "f 0 and more"`},
		{text: "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", want: "t: this is a Git LFS pointer"},
		{text: "desc: (none)\r\ncmd: ./a\r\ntime_unit: i\r\n", want: "t: this is a profile from valgrind's massif"},
		{text: "==7== Massif, a heap profiler\n==7== Command: ./a\n", want: "t: this is a log of valgrind's Massif tool"},
		{text: "==7== Helgrind, a thread error detector\n==7== Command: ./a\n", want: "t: this is a log of valgrind's Helgrind tool"},
		{text: "\x7fELF\x02\x01", want: "t: this is a binary file, a compiled program"},
		{text: "\x28\xb5\x2f\xfd\x04", want: "t: this is a binary file, packed by zstd"},
		{text: "\xfd7zXZ\x00\x00", want: "t: this is a binary file, packed by xz"},
	} {
		_, _, err := readAll(test.text, test.options)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestScriptsAreToldFromTraces(t *testing.T) {
	for _, script := range []string{
		"# a 1 2\np = malloc(8)", "a = malloc(8)", "a, f = 1, 2", "heap(bits=32)", "def f():\n  pass", "for i in range(3):\n  pass",
		`print("--7-- malloc(8) = 0x10")`, `"""About."""`,
	} {
		assert.False(t, Looks([]byte(script)), script)
		_, _, err := readAll(script, Options{})
		assert.ErrorIs(t, err, ErrScript, script)
	}
	assert.False(t, Looks([]byte("# only a comment\n")))
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestBrokenSources(t *testing.T) {
	start := strings.Repeat("f 0\n", HeadSize) + "a 0 1"
	for want, rest := range map[string]io.Reader{
		"line is longer": endless('0'),
		"unexpected EOF": iotest.ErrReader(io.ErrUnexpectedEOF),
	} {
		r, err := NewReader("t", io.MultiReader(strings.NewReader(start), rest), Options{})
		require.NoError(t, err)
		total, err := count(t, r)
		require.ErrorContains(t, err, fmt.Sprintf("t:%d: %s", HeadSize+1, want))
		assert.Zero(t, total.bytes, "the broken line is not used")
	}
}

func TestMemoryFollowsTheLiveBlocks(t *testing.T) {
	const blocks = 5 * rememberedFrees
	var text strings.Builder
	for i := 1; i <= blocks; i++ {
		fmt.Fprintf(&text, "--7-- malloc(1) = %#x\n--7-- free(%#[1]x)\n", i*16)
	}
	fmt.Fprintf(&text, "--7-- free(0x10)\n--7-- free(%#x)\n", (blocks-rememberedFrees+1)*16)
	r, err := NewReader("t", strings.NewReader(text.String()), Options{})
	require.NoError(t, err)
	var slots int
	var mistakes []Pointer
	require.NoError(t, r.Keep().All().Each(t.Context(), func(c *Call) {
		if slots = max(slots, c.Result); c.Pointer.Bad() {
			mistakes = append(mistakes, c.Pointer)
		}
	}))
	assert.Less(t, slots, 3*rememberedFrees)
	assert.Equal(t, []Pointer{Wild, Stale}, mistakes)
}

func TestSlotsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	got, want := newSlots(), map[uint64]int32{}
	for range 20_000 {
		name := random.Uint64N(100) << (4 * random.UintN(5))
		require.Equal(t, want[name], got.named(name))
		if want[name] == 0 {
			want[name], _ = got.allocate(name, 1)
		} else if random.IntN(2) == 0 {
			got.forget(want[name])
			delete(want, name)
		}
	}
	assert.Equal(t, len(want), got.live)
}

func TestADamagedGzipSaysSo(t *testing.T) {
	whole, err := os.ReadFile("testdata/perl.rep.gz")
	require.NoError(t, err)
	damaged := [][]byte{whole[:5], whole[:100], whole[:len(whole)/2], whole[:len(whole)-1]}
	for at := 40; at < len(whole); at += len(whole) / 20 {
		damaged = append(damaged, slices.Concat(whole[:at], []byte{^whole[at]}, whole[at+1:]))
	}
	for i, stored := range damaged {
		in, err := files.Open("-", bytes.NewReader(stored))
		var r *Reader
		if err == nil {
			r, err = NewReader("t", in, Options{Compressed: in.Compressed})
		}
		for err == nil {
			_, err = r.Next()
		}
		assert.ErrorContains(t, err, "the gzip file is damaged", "variant %d", i)
	}
}
