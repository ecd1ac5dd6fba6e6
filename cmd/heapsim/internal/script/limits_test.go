package script_test

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// allocatedBy returns the bytes that Go hands out while work runs.
func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestNoOperationGoesFarPastTheMemoryLimit(t *testing.T) {
	const limit = 8 << 20
	const start = `heap(arena="1MiB")|n = 200000000|s = "x" * 20000|many = [s] * 20000|r = range(n)|big = [0] * 200000|`
	startup := allocatedBy(func() { run(t, start, script.Config{}) })
	copies := func(expression string) string { return "[" + strings.Repeat(expression+", ", 60) + "]" }
	for _, source := range []string{
		`x = [0]|x *= n`, `x = (0,)|x *= n`, `x = "ab"|x *= n`, `x = b"ab"|x *= n`, `n *= [0]`,
		`d = {"a": [0]}|d["a"] *= n`, `x = [[0]]|(x[0]) *= n`, `[0] * 60000 * 60000`,
		`x = []|x += r`, `[].extend(r)`, `f = [].extend|f(r)`, `getattr([], "extend")(r)`,
		strings.Repeat("s += s;", 15), strings.Repeat("s = s + s;", 15), strings.Repeat("big += big;", 8),
		`len(*r)`, `zip(r, r)`, `zip(*[big] * 999)`, `enumerate(r)`, `set(r)`, `set().union(r)`, `sorted(iterable=r)`, `tuple(r)`,
		`list((s * 100).codepoints())`, `(" x" * 1000000).split()`, `("," * 2000000).split(",")`, `("\n" * 2000000).splitlines()`,
		`str(many)`, `repr({1: many})`, `print(struct(a=many))`, `fail(many)`, `expect(False, many)`, `heap(bits=[many])`,
		`print(sep=s, *[0] * 20000)`, `"%s" % many`, `s = "%s"|s %= many`, `"%(a)s" * 20000 % {"a": s}`, `("{0}" * 20000).format(s)`,
		`s.join(s.elems())`, `s.replace("x", s, 20000)`, `s.replace("", s)`, `{}[tuple(many)]`,
		`x = [0]|for i in range(40): x = [x, x]|str(x)`,
		copies("big[:]"), copies("list(big)"), `s *= 200|` + copies("s.upper()"), `d = dict(enumerate(range(20000)))|` + copies("d.items()"),
		`x = [` + strings.Repeat("0,", 2_000_000) + `]`,
	} {
		var r result
		used := allocatedBy(func() { r = run(t, start+source, script.Config{Limits: script.Limits{Memory: limit}}) })
		assert.ErrorContains(t, r.err, "--max-memory", "%.50s", source)
		assert.Less(t, used, startup+6*limit, "%.50s", source)
	}
}

func TestHugeIntegersAndDeepValuesAreRefused(t *testing.T) {
	const deep = `t = ()|for i in range(20000): t = (t,)|`
	for source, want := range map[string]string{
		`x = 3|for i in range(99): x *= x`:     "--max-steps",
		`int("9" * 10000000)`:                  "--max-steps",
		`x = []|x.append(struct(x=x))|str(x)`:  "t.star:3: values or expressions nest too deeply",
		deep + `print(t)`:                      "nest too deeply",
		deep + `{t: 1}`:                        "nest too deeply",
		deep + `t in {}`:                       "nest too deeply",
		deep + `{}.get(t)`:                     "nest too deeply",
		deep + `set([t])`:                      "nest too deeply",
		`|x = 1` + strings.Repeat("+1", 20000): "t.star:2: values or expressions nest too deeply",
		`sum([[["x" * 99999] * 99999]])`:       "too long to show",
	} {
		assert.ErrorContains(t, run(t, source, script.Config{Limits: script.Limits{Steps: 1e6}}).err, want, "%.50s", source)
	}
}

func TestCheckedOperationsKeepTheirMeaning(t *testing.T) {
	for source, want := range map[string]string{
		`a = [1]|b = a|a += (2, 3)|a += a|print(b)`:                                                                 "[1, 2, 3, 1, 2, 3]",
		`a = [1]|b = a|a *= 2|print(a, b)`:                                                                          "[1, 1] [1]",
		`def at():|  print("once")|  return 0|x, n = [3], 4|x[at()] *= n|print(x)`:                                  "once\n[12]",
		`a, b = 12, 10|print(a + b, a - b * b, a ^ b, a & b, a % b, a - (b - a))`:                                   "22 -88 6 8 2 14",
		`a, b = 12, 10|a ^= b|a -= b|a %= b|print(a)`:                                                               "6",
		`p, n = malloc(8), 4|p += n|print(p, p - n, n + p)`:                                                         "0x1000c 0x10008 0x10010",
		`x = list(range(999))|print(x[5:8], x[:995:-1], x[8:5], "abc"[1:])`:                                         "[5, 6, 7] [998, 997, 996] [] bc",
		`x = [1]|x.append(x)|print(x, x.pop, str, getattr(x, "nothing", 2))`:                                        "[1, [...]] <built-in method pop of list value> <built-in function str> 2",
		`print(zip(range(1 << 30), "ab".elems()), {(1, 2): 3}[1, 2], max(*[1, 2]))`:                                 `[(0, "a"), (1, "b")] 3 2`,
		`def f():|  while True:|    for i in [1, 2]:|      if i == 1: continue|      break|    return i|print(f())`: "2",
	} {
		r := run(t, source, script.Config{})
		require.NoError(t, r.err, source)
		assert.Equal(t, want, r.printed, source)
	}
}

func TestALimitIsReportedAtTheLoopThatRanIntoIt(t *testing.T) {
	const endless = ": this loop seems endless: the script takes more than 100,000 steps"
	for source, want := range map[string]string{
		`x = len("")|while True:|  pass`:                                    "t.star:2" + endless,
		`while True:|  j = 0|  while j < 500:|    j += 1`:                   "t.star:1" + endless,
		`for i in range(3):|  while i < 9:|    free(malloc(1))`:             "t.star:2" + endless,
		`def f():|  while True:|    return 1|while f():|  f()`:              "t.star:4" + endless,
		`def f():|  while True:|    pass|while True:|  f()`:                 "t.star:2" + endless,
		`x = len("")|for i in range(1 << 30):|  for j in range(9):|   pass`: "t.star:2: the script takes more than 100,000 steps",
		`i = 0|while i < 999:|  i += 1|  x = [0] * (i // 999 << 40)`:        "t.star:4: the script needs more than 64 MiB of memory",
	} {
		limits := script.Limits{Steps: 100_000, Memory: 64 << 20, NoFlags: true}
		assert.EqualError(t, run(t, source, script.Config{Limits: limits}).err, want, source)
	}
}

// Under GOOS=js this also shows that the limits need no second goroutine.
func TestTimeAndMemoryEndALoop(t *testing.T) {
	r := run(t, `while True: pass`, script.Config{Limits: script.Limits{Time: time.Millisecond, Steps: 1 << 60}})
	assert.ErrorContains(t, r.err, "--max-time")
	r = run(t, `x = None|while True: x = [x]`, script.Config{Limits: script.Limits{Memory: 8 << 20}})
	assert.ErrorContains(t, r.err, "t.star:2: this loop seems endless: the script needs more than 8.0 MiB")
}

func TestAWatcherCanSetALimitOfItsOwn(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	in, err := script.New("t.star", script.Config{Out: io.Discard, OnMachine: func(m *machine.Machine) {
		m.Watch(func(*machine.Step) {
			if m.Changes() == 100 {
				stop(fmt.Errorf("100 calls is %w", machine.ErrLimit))
			}
		})
	}})
	require.NoError(t, err)
	defer in.Close()
	assert.EqualError(t, in.Run(ctx, "while True:\n  malloc(1)"), "t.star:1: this loop seems endless: 100 calls is a limit")
}

func TestShowCountsTheDigitsOfAnInteger(t *testing.T) {
	huge := starlark.MakeInt(1).Lsh(1 << 20)
	assert.Equal(t, "<int, too long to show; print shows all>", script.Show(huge))
	assert.Equal(t, "18446744073709551616", script.Show(starlark.MakeInt(1).Lsh(64)))
}
