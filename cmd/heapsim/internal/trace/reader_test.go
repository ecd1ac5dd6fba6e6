package trace

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
		{text: "\x7fELF\x00", want: "t:1: not a trace: this is binary data"},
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
		{text: "heapsim trace 2\n", want: "t:1: this trace is in version 2 of the format, and this heapsim reads up to version 1"},
		{text: recordedHeader + "free 0x10 3", want: "t:4: stack 3 has not been declared"},
		{text: recordedHeader + "stack 9", want: "t:4: stack 9 is out of order; expected 1"},
		{text: recordedHeader, options: Options{PID: 8}, want: "t: no process 8: this trace has [7]"},
		{text: "f 0\nf 1\nf 2\n", options: Options{MaxLines: 2}, want: "t:3: more than 2 lines; raise --max-lines"},
		{text: "f 0\r\nf 10\n", options: Options{MaxLine: 3}, want: "t:2: line is longer than 3 bytes; raise --max-line"},
		{text: "f 0", options: Options{Binary: "testdata/tiny.c"}, want: "--binary: testdata/tiny.c: not a Linux program"},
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
		"line is longer":                   endless('0'),
		"the compressed data is cut short": iotest.ErrReader(io.ErrUnexpectedEOF),
	} {
		r, err := NewReader("t", io.MultiReader(strings.NewReader(start), rest), Options{})
		require.NoError(t, err)
		total, err := count(t, r)
		require.ErrorContains(t, err, fmt.Sprintf("t:%d: %s", HeadSize+1, want))
		assert.Zero(t, total.bytes, "the broken line is not used")
	}
}

func TestMemoryFollowsTheLiveBlocks(t *testing.T) {
	const blocks = rememberedFrees + 1000
	var text strings.Builder
	for i := 1; i <= blocks; i++ {
		fmt.Fprintf(&text, "--7-- malloc(1) = %#x\n--7-- free(%#[1]x)\n", i*16)
	}
	fmt.Fprintf(&text, "--7-- free(0x10)\n--7-- free(%#x)\n", (blocks-rememberedFrees+1)*16)
	calls, r, err := readAll(text.String(), Options{})
	require.NoError(t, err)
	assert.Len(t, r.blocks.list, rememberedFrees+2)
	assert.Equal(t, "free(#0 wild) free(#1001 stale)", calls[strings.LastIndex(calls, "free(#0"):])
}

func TestIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	got, want := newIndex(2), map[uint64]int32{}
	for step := range int32(20_000) {
		name := random.Uint64N(500) * 16
		require.Equal(t, want[name], got.get(name))
		if want[name] != 0 && random.IntN(2) == 0 {
			got.remove(name)
			delete(want, name)
		} else {
			got.set(name, step+1)
			want[name] = step + 1
		}
	}
	assert.Equal(t, len(want), got.used)
}
