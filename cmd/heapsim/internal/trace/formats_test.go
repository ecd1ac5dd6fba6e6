package trace

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// String writes a call for the tests to compare: "#2=realloc(#1,40)".
func (c *Call) String() string {
	block := fmt.Sprint("#", c.Block, [...]string{Untraced: " untraced", Stale: " stale", Interior: fmt.Sprint("+", c.Offset), Wild: " wild"}[c.Pointer])
	args := map[Op]string{
		Malloc: fmt.Sprint(c.Size), Calloc: fmt.Sprint(c.Count, ",", c.Size), Memalign: fmt.Sprint(c.Align, ",", c.Size),
		Realloc: fmt.Sprint(block, ",", c.Size), Write: fmt.Sprint(block, ",", c.Size), Free: block,
	}[c.Op]
	text := fmt.Sprintf("%s(%s)", c.Op, args)
	if c.Failed {
		return "!" + text
	} else if c.Result != 0 {
		return fmt.Sprintf("#%d=%s", c.Result, text)
	}
	return text
}

func readAll(text string, options Options) (calls string, r *Reader, err error) {
	var all []string
	r, err = NewReader("t", strings.NewReader(text), options)
	for err == nil {
		var c *Call
		if c, err = r.Next(); err == nil {
			all = append(all, c.String())
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.Join(all, " "), r, err
}

var oddities = map[string]struct {
	text, calls, note string
	pid               int
}{
	"course: NULL and ids that are not live": {
		text:  "f -1\nf 9\nr 9 5\nr 9 0\nw 9 1\na 9 0",
		calls: "free(#0) free(#0) #1=realloc(#0,5) realloc(#1,0) #1=malloc(0)", note: "is freed or written on 2 lines, first on line 2"},
	"course: a live id, a repeated size, a write": {
		text:  "# comment\na 99999999999999999 8 # more\na 99999999999999999\nw 99999999999999999 4\nf 99999999999999999",
		calls: "#1=malloc(8) #2=malloc(8) write(#2,4) free(#2)"},
	"course: a lying header": {
		text:  "1\n99999999999\n1\n0\na 0 100000000000000000\nf 0",
		calls: "#1=malloc(100000000000000000) free(#1)", note: "the header says 1 calls, but the trace has 2"},

	"mtrace: mistakes": {
		text:  "+ 0x1000 0x20\n< 0x1000\n> 0x2000 0x40\n- 0x1000\n- 0x2008\n- 0x9000\n- 0x2000\n- 0x2000\n",
		calls: "#1=malloc(32) #2=realloc(#1,64) free(#1 stale) free(#2+8) free(#0 wild) free(#2) free(#2 stale)"},
	"mtrace: callers with no at sign": {
		text:  "./a:[0x11] + 0x10 0x18\n [0x80492c4] + 0x30 0x18\n [0x80492c4] - 0x10\n",
		calls: "#1=malloc(24) #2=malloc(24) free(#1)"},
	"mtrace: failures": {
		text:  "= Start\n+ (nil) 0x10\n+ 0x1000 0\n! 0x1000 0x99\n! (nil) 0x99\n= End",
		calls: "!malloc(16) #1=malloc(0) !realloc(#1,153) !realloc(#0,153)"},
	"mtrace: blocks from before mtrace()": {
		text:  "+ 0x2000 0x8\n- 0x1000\n@ /lib/libc.so.6:[0x17] - 0x3000\n",
		calls: "#1=malloc(8) free(#0 untraced) free(#0 untraced)", note: "frees 2 blocks whose allocation it does not cover, first on line 2"},
	"mtrace: a realloc logged after its address is reused": {
		text:  "+ 0x1000 0x1\n+ 0x1000 0x2\n< 0x1000\n> 0x2000 0x3\n- 0x1000\n",
		calls: "#1=malloc(1) #2=malloc(2) #3=realloc(#1,3) free(#2)"},
	"mtrace: and after it is freed again": {
		text:  "+ 0x1000 0x1\n+ 0x1000 0x2\n- 0x1000\n< 0x1000\n> 0x2000 0x3\n",
		calls: "#1=malloc(1) #2=malloc(2) free(#2) #2=realloc(#1,3)"},
	"mtrace: cut short by a crash": {
		text:  "+ 0x55bd83f2b4a0 0x1\n@ ./a:[0x11] - 0x55bd8",
		calls: "#1=malloc(1)", note: "stops in the middle of line 2"},

	"valgrind: the program's output": {
		text:  "42\n50%--7-- malloc(5)hello = 0xA0\nmalloc(9) = 0xB0\n--7-- Reading syms (x)\n--00:00:00:01.250 7-- free(0xA0)\n",
		calls: "#1=malloc(5) free(#1)"},
	"valgrind: a thread stops between call and result": {
		text:  "--7-- malloc(1)_Znwj(2) = 0xA0\n--7--  = 0xB0\n",
		calls: "#1=malloc(2) #2=malloc(1)"},
	"valgrind: calls that end with no newline": {
		text: "--7-- malloc_usable_size(0x0)malloc(1) = 0xA0\n--7-- malloc_usable_size(0x0)hello\nmalloc_usable_size(0x0)free(0xA0)\n" +
			"--7-- calloc(9223372036854775807,4)failed\nmalloc(2) = 0xB0\nfree(0xB0)\n",
		calls: "#1=malloc(1) free(#1) !calloc(9223372036854775807,4) #2=malloc(2)"},
	"valgrind: a summary with another count of blocks": {
		text:  "--7-- malloc(1) = 0xA0\n==7== in use at exit: 0 bytes in 0 blocks\n",
		calls: "#1=malloc(1)", note: "leave 1 byte in 1 block: some calls are missing"},
	"valgrind: a summary with another count of bytes": {
		text:  "--7-- malloc(1) = 0xA0\n==7== in use at exit: 2 bytes in 1 blocks\n",
		calls: "#1=malloc(1)", note: "does not show the size"},
	"valgrind: a bad realloc": {
		text:  "--7-- malloc(1) = 0xA0\n--7-- free(0xA0)\n--7-- realloc(0xA0,6)Invalid free() / delete\n==7==    at 0x1: realloc\n--7--  = 0x0\n",
		calls: "#1=malloc(1) free(#1) realloc(#1 stale,6)"},
	"valgrind: aligned calls, old and new": {
		text: "--7-- _ZnwmSt11align_val_t(size 8, al 64) = 0x40\n--7-- _ZnamSt11align_val_t(8, 64) = 0x80\n--7-- _ZdlPvmSt11align_val_t(0x40, 8, 64)\n" +
			"--7-- posix_memalign(0x1F, 2, 10) = 0\n--7-- posix_memalign(0x1F, 32, 10) = 0xC0\n",
		calls: "#1=memalign(64,8) #2=memalign(64,8) free(#1) !memalign(2,10) #3=memalign(32,10)"},
	"valgrind: reallocarray repeats its result": {
		text:  "--7-- reallocarray(0x0,3,5) = 0x1000\n--7--  = 0x1000\n",
		calls: "#1=realloc(#0,15)"},
	"valgrind: exec": {
		text:  "--7-- malloc(1) = 0xA0\n==7== Command: ./b\n--7-- malloc(2) = 0xA0\n==7==  in use at exit: 2 bytes in 1 blocks",
		calls: "#1=malloc(1) exec() #1=malloc(2)"},
	"valgrind: a child that speaks late": {
		pid: 8,
		text: "--7-- malloc(1) = 0xA0\n--7-- free(0xA0)\n--7-- malloc(2) = 0xB0\n--7-- malloc(3) = 0xC0\n" +
			"--8-- free(0xA0)\n--8-- malloc(4) = 0xB0\n--7-- free(0xB0)\n==8== in use at exit: 4 bytes in 1 blocks\n",
		calls: "#1=malloc(1) free(#1) #2=malloc(2) #3=malloc(3) fork() free(#0 untraced) free(#2) #2=malloc(4) free(#3)", note: "does not cover"},

	"recorded: a call that never returned, and no end": {
		text:  recordedHeader + "malloc 5 ? 0\n",
		calls: "!malloc(5)", note: "never returned"},
}

func TestOddities(t *testing.T) {
	for name, test := range oddities {
		t.Run(name, func(t *testing.T) {
			calls, r, err := readAll(test.text, Options{PID: test.pid})
			require.NoError(t, err)
			assert.Equal(t, test.calls, calls)
			if test.note == "" {
				assert.Empty(t, r.Notes())
			} else {
				assert.Contains(t, strings.Join(r.Notes(), "\n"), test.note)
			}
		})
	}
}

func TestNewerValgrindGivesTheSameLeaks(t *testing.T) {
	got, r := countText(t, sample(t, "tiny-3.27.valgrind"), Options{})
	assert.Equal(t, tally{blocks: 4, bytes: 776, peak: 4220}, got)
	require.Len(t, r.Notes(), 1)
	assert.Contains(t, r.Notes()[0], "valloc")
}

func TestMtraceCallers(t *testing.T) {
	for text, want := range map[string]callstack.Frame{
		"[0x400567]":                     {Offset: 0x400567},
		"./my [old] prog:[0x11]":         {Object: "./my [old] prog", Offset: 0x11},
		"libstdc++.so:(_Znwm+1c)[0xa9]":  {Object: "libstdc++.so", Offset: 0xa9, Function: "_Znwm"},
		"./red\x1b[31m:(main-0x4)[0x11]": {Object: `./red\x1b[31m`, Offset: 0x11, Function: "main"},
	} {
		_, r, err := readAll(strings.Repeat("@ "+text+" + (nil) 0\n", 2), Options{})
		require.NoError(t, err)
		assert.Equal(t, callstack.Stack{want}, r.Stack(1))
		assert.Len(t, r.stacks.list, 2, "one caller is one stack")
	}
}

// version1.trace is frozen. Every later release must read it as this one does.
func TestVersion1StillReads(t *testing.T) {
	text := sample(t, "version1.trace")
	const shared = "#1=malloc(7) exec() #1=malloc(7) #2=calloc(10,4) #2=realloc(#2,400) "
	calls, r, err := readAll(text, Options{})
	require.NoError(t, err)
	assert.Equal(t, shared+"!malloc(1152921504606846976) free(#2) free(#2 stale)", calls)
	assert.Empty(t, r.Notes())
	assert.Equal(t, "shop.c:8 in main", r.Stack(1)[r.Stack(1).User()].String())

	processes := r.Processes()
	require.Len(t, processes, 2)
	assert.Equal(t, Process{PID: processes[1].Parent, Command: "./shop again", Ending: "signal: aborted", Calls: 7}, processes[0])
	calls, _, err = readAll(text, Options{PID: processes[1].PID})
	require.NoError(t, err)
	assert.Equal(t, shared+"fork() #3=memalign(64,128)", calls)
}

// usualRoom is a last line, since parseUsual takes a line only if this many bytes follow its caller.
var usualRoom = "# " + strings.Repeat("-", len(operands{})) + "\n"

func TestUsualMtraceLinesAreReadInOneGo(t *testing.T) {
	const first = "@ a:[0x1] + 0x10 0x8"
	r, err := NewReader("t", strings.NewReader("@ a:[0x1] < 0x10\n@ a:[0x1] > 0x20 0x9\n@ a:[0x1] - 0x20\n"+usualRoom), Options{})
	require.NoError(t, err)
	require.NoError(t, r.parser.parse([]byte(first)))
	assert.Len(t, r.queue, 3)
	assert.Equal(t, usualRoom, string(r.lines.unread))
}

func TestTheUsualMtraceLineReadsAsAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() string { return fmt.Sprintf(" %#x", random.Uint64()>>random.IntN(64)) }
	parse := func(start string, lines []string) string {
		calls, _, err := parsed(t, "t", "@ a:[0x1] - 0x10\n"+start+strings.Join(lines, "\n"+start)+"\n"+usualRoom)
		failure, _ := errors.AsType[*Error](err)
		if failure != nil {
			return fmt.Sprint(calls, " and a fault on line ", failure.Line)
		}
		return fmt.Sprint(calls)
	}
	for range 2000 {
		var lines []string
		for _, sign := range []string{"+", "-", "!", "<>", "<>", "<+", ">"}[random.IntN(7)] {
			line := []byte("a:[0x1] " + string(sign) + number())
			if sign != '-' && sign != '<' {
				line = append(line, number()...)
			}
			const nearMisses = "/09:`afgAFx -<>\xb0\xe1\xff"
			switch at, miss := random.IntN(len(line)), nearMisses[random.IntN(len(nearMisses))]; random.IntN(6) {
			case 0:
				line[at] = miss
			case 1:
				line = slices.Insert(line, at, miss)
			case 2:
				line = line[:at]
			}
			lines = append(lines, string(line))
		}
		require.Equal(t, parse("@\t", lines), parse("@ ", lines), "%q", lines)
	}
}

func TestAnMtraceLogMayBeCutAtAnyByte(t *testing.T) {
	const start = "= Start\n@ a:[0x1] + 0x1000 0x1\n"
	const rest = "@ a:(f+2)[0x2] + 0x2000 0x20\n@ a:[0x1] < 0x2000\n@ a:[0x1] > 0x3000 0x30\n@ a:[0x1] ! 0x3000 0xffff\n@ a:[0x1] - 0x3000\n"
	for cut := range rest {
		calls, _, err := readAll(start+rest[:cut], Options{})
		require.NoError(t, err, rest[:cut])
		assert.Contains(t, calls, "#1=malloc(1)")
	}
}
