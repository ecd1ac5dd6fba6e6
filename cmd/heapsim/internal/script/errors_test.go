package script_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for source, want := range map[string]string{
		`x = 1|malloc(`:                            "t.star:2: this line's '(' is never closed",
		`x = 1|if x|  pass`:                        "t.star:2: got newline, want ':'",
		`|mallco(8)`:                               "t.star:2: undefined: mallco",
		`malloc()`:                                 "t.star:1: malloc: missing argument for size",
		`malloc("8")`:                              "t.star:1: malloc: size must be an integer, not string",
		`malloc(1 << 64)`:                          "t.star:1: malloc: size does not fit in 64 bits",
		`free(None)`:                               "t.star:1: free: p must be a pointer or an address, not NoneType",
		`write(malloc(1), [256])`:                  "t.star:1: write: 256 is not a byte",
		`write_word(malloc(8), 1 << 32)`:           "t.star:1: write_word: 0x100000000 does not fit in a word of 32 bits",
		`memcpy(malloc(8), "ab", 8)`:               "t.star:1: memcpy: the source has 3 bytes, not 8",
		`malloc(1)|heap(bits=64)`:                  "t.star:2: heap: settings must be chosen before the first allocation",
		`heap(fit="best")|mallinfo()`:              "t.star:2: mallinfo: only dlmalloc has this call",
		`heap(fit="best")|sbrk(8)`:                 "t.star:2: sbrk: only dlmalloc has this call",
		`heap(allocator="implicit", footers=True)`: "t.star:1: heap: footers: this means nothing to the allocator implicit",
		`heap(bits=16)`:                            "t.star:1: heap: bits must be 32 or 64",
		`heap(bytes=4)`:                            `t.star:1: heap: there is no setting "bytes"`,
		`load("other.star", "x")`:                  "t.star:1: load not implemented",
		`def f():|  return 1 // 0|x = f()`:         "t.star:2: floored division by zero\n  called from t.star:3",
	} {
		assert.ErrorContains(t, run(t, source, script.Config{}).err, want)
	}
}

func TestPastedCGetsAHint(t *testing.T) {
	for source, want := range map[string]string{
		`char *p = malloc(8);`:             "variables have no types",
		`int n = 3;`:                       "variables have no types",
		`Node *n = malloc(8);`:             "variables have no types",
		`// comment`:                       "starts with #",
		`p = malloc(8); // one word`:       "starts with #",
		`p = malloc(8) // one word`:        "starts with #",
		`p = malloc(4 * sizeof(int))`:      "no sizeof",
		`#include <stdlib.h>|int main() {`: "no main is needed",
		`p = (char *)malloc(8)`:            "no casts",
		`p = malloc(8)|p->next = p`:        "write_word",
		`p = malloc(8)|p[0] = 1`:           "a pointer has no items",
		`for (i = 0; i < 3; i++)`:          "range(n)",
		`p = malloc(8)|if !p: pass`:        "`not`",
		`printf("x")`:                      "use print",
		`p = malloc(8)| free(p)`:           "is indented",
		"p = strdup(\u201chi\u201d)":       "typographic",
	} {
		assert.Regexp(t, `(?s)^t.star:\d: .*\n  hint: `, run(t, source, script.Config{}).err, source)
		assert.ErrorContains(t, run(t, source, script.Config{}).err, want, source)
	}
}

func TestLimitsNameTheirFlag(t *testing.T) {
	for _, c := range []struct {
		source, want string
		limits       script.Limits
	}{
		{`|while True: pass`, "t.star:2: this loop seems endless: the script takes more than 1,000 steps; --max-steps", script.Limits{Steps: 1000}},
		{`max(range(1 << 40))`, "--max-steps", script.Limits{}},
		{`def f(): f()|f()`, "t.star:1: calls nest more than 10,000 deep; --max-depth", script.Limits{}},
		{`x = [0] * 1000000000`, "t.star:1: the script needs more than 1.0 GiB of memory; --max-memory", script.Limits{}},
		{`x, n = [1, 2], 100000000|n * x`, "t.star:2: the script needs", script.Limits{}},
		{`x = list(range(1 << 30))`, "--max-memory", script.Limits{}},
		{`x = "x" * 1000000|x.replace("x", x)`, "t.star:2: the script needs", script.Limits{}},
		{`",".join(["x" * 1000000] * 100000)`, "--max-memory", script.Limits{}},
		{`read(malloc(900 << 20), 900 << 20)`, "--max-memory", script.Limits{}},
		{`independent_comalloc(range(1 << 30))`, "--max-memory", script.Limits{}},
		{`x = []|while True: x.append("x" * 9999)`, "--max-memory", script.Limits{Memory: 20 << 20}},
		{`while True: pass`, "--max-time", script.Limits{Time: time.Millisecond, Steps: 1 << 60}},
		{"x = " + strings.Repeat("(", 5000), "t.star:1: ", script.Limits{}},
	} {
		assert.ErrorContains(t, run(t, c.source, script.Config{Limits: c.limits}).err, c.want, c.source)
	}
}

func TestAnInterruptEndsAScript(t *testing.T) {
	in, err := script.New("t.star", script.Config{Out: io.Discard, Limits: script.Limits{Steps: 1 << 60}})
	require.NoError(t, err)
	defer in.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, in.Run(ctx, "while True: pass"), context.Canceled)
}

func TestLoadRefusesWhatIsNoScript(t *testing.T) {
	for text, want := range map[string]string{
		"a 0 8\nf 0\n":            "use `heapsim replay`",
		"\x7fELF\x02\x01\x01\x00": "t.star: this is ",
		"x = 1\nm\x00a\x00":       "t.star:2: a NUL byte",
		strings.Repeat("\n", 101): "--max-script",
	} {
		_, err := script.Load("t.star", strings.NewReader(text), script.Limits{Size: 100})
		assert.ErrorContains(t, err, want)
	}
}

func TestAnUnclosedBracketIsReportedWhereItOpens(t *testing.T) {
	for source, want := range map[string]string{
		`a = malloc(8|b = malloc(8)|free(a)`: "t.star:1: this line's '(' is never closed",
		`a = 1|print(len(")"), # )||`:        "t.star:2: this line's '('",
		`x = [|  malloc(8,|]`:                "t.star:2: this line's '('",
		`x = """(|"""|y = [1,|z = 2`:         "t.star:3: this line's '['",
		`if len(x:|  pass`:                   "t.star:1: this line's '('",
		`x = = 1|f(`:                         "t.star:1: got '='",
		`f(1,|  2 3)`:                        "t.star:2: got int literal",
	} {
		assert.ErrorContains(t, run(t, source, script.Config{}).err, want, source)
	}
}
