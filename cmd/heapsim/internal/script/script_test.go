package script_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

type result struct {
	*report.Outcome
	printed string
	err     error
}

// run runs a script. In its source, "|" stands for a line break.
func run(t *testing.T, source string, config script.Config) (r result) {
	var printed strings.Builder
	config.Out = &printed
	in, err := script.New("t.star", config)
	require.NoError(t, err)
	if r.err = in.Run(context.Background(), strings.ReplaceAll(source, "|", "\n")); !in.Abandoned() {
		r.Outcome, r.printed = in.Finish(), strings.TrimSpace(printed.String())
	}
	require.NoError(t, in.Close())
	return r
}

var raw = script.Config{Flags: []machine.Choice{{Name: "raw", Value: "true"}}}

// findings lists each as its kind and its line; for a leak, its reach and where it was made.
func (r result) findings() string {
	var all []string
	for f := range r.Report.Findings() {
		if f.Block.Reach != 0 {
			all = append(all, fmt.Sprintf("%v@%d", f.Block.Reach, f.Block.AllocatedAt.Top().Line))
		} else {
			all = append(all, fmt.Sprintf("%s@%d", f.Kind, f.At.Top().Line))
		}
	}
	return strings.Join(all, " ")
}

func TestEachKindOfMistakeIsFoundAtItsLine(t *testing.T) {
	for source, want := range map[string]string{
		`p = malloc(5)|strcpy(p, "hello")|free(p)`:                     "overrun@2",
		`p = malloc(5)|poke(p + 5, "x")|free(p)`:                       "overrun@3",
		`p = malloc(5)|poke(p + 5, "x")|check()|free(p)`:               "overrun@3",
		`p = malloc(2)|write(p, "ab")|strlen(p)|free(p)`:               "overrun@3",
		`p = malloc(8)|read(p - 1, 1)|free(p)`:                         "underrun@2",
		`p = malloc(8)|free(p)|q = malloc(8)|free(p)|free(q)`:          "double-free@4",
		`p = malloc(8)|free(p.addr)|free(p.addr)`:                      "double-free@3",
		`p = malloc(64)|free(p + 16)|free(p)`:                          "invalid-free@2",
		`free(0x1234)`:                                                 "invalid-free@1",
		`p = malloc(8)|free(p)|expect(not realloc(p, 9))`:              "invalid-realloc@3",
		`p = malloc(8)|free(p)|memset(p, 0, 8)`:                        "use-after-free@3",
		`read_word(NULL)`:                                              "invalid-access@1",
		`poke(0x500000, "x")`:                                          "invalid-access@1",
		`p = malloc(1 << 20)|free(p)|read(p, 1)`:                       "invalid-access@3",
		`expect(calloc(SIZE_MAX, 2) == NULL)`:                          "size-overflow@1",
		`p = malloc(8)|poke(p - 4, [0])|free(p)`:                       "heap-corruption@3",
		`heap(quarantine="1KiB")|p = malloc(8)|free(p)|poke(p, "x")`:   "use-after-free@0",
		`heap(ignore=["leak", "site=t.star:3"])|malloc(1)|free(1)`:     "",
		`expect(malloc(SIZE_MAX) == 0)|expect(not malloc(-1))|free(0)`: "",
		`a = malloc(8)|b = malloc(8)|write_word(a, b)|free(b)|c = malloc(8)|read(read_ptr(a), 1)|free(a)|free(c)`: "use-after-free@6",
	} {
		r := run(t, source, script.Config{})
		require.NoError(t, r.err, source)
		assert.Equal(t, want, r.findings(), source)
		assert.Empty(t, r.Failures, source)
	}
}

func TestReachFollowsEveryKindOfValue(t *testing.T) {
	for source, want := range map[string]string{
		`malloc(8)`:                                           "lost@1",
		`p = malloc(8)|p = malloc(8)`:                         "lost@1 reachable@2",
		`def f():|  p = malloc(8)|f()`:                        "lost@2",
		`p = malloc(8)|write_word(p, malloc(8))|p = None`:     "lost@1 indirect@2",
		`p = malloc(8)|write_word(p, malloc(8))`:              "reachable@1 reachable@2",
		`x = {"k": [(struct(f=malloc(8) + 4),)]}`:             "reachable@1",
		`malloc(100)|count = 65600`:                           "lost@1",
		`x = malloc(8).addr`:                                  "reachable@1",
		`x = [set([malloc(8)])]|x.append(x)`:                  "reachable@1",
		`def f():|  p = malloc(8)|  return lambda: p|g = f()`: "reachable@2",
		`p = malloc(8)|free(p)|malloc(8)`:                     "lost@3",
	} {
		r := run(t, source, script.Config{})
		require.NoError(t, r.err, source)
		assert.Equal(t, want, r.findings(), source)
	}
}

func TestRawMistakesReachTheAllocator(t *testing.T) {
	for source, want := range map[string]string{
		`p = malloc(5)|strcpy(p, "hello")|malloc(1)`:                      "",
		`p = malloc(8)|malloc(8)|free(p)|free(p)`:                         "heap-corruption@4",
		`a = malloc(12)|b = malloc(12)|strcpy(a, "twelve bytes")|free(b)`: "heap-corruption@4",
		`p = malloc(8)|free(p + 1)`:                                       "invalid-free@2",
		`p = malloc(8)|free(p)|realloc(p, 9)|free(1)`:                     "heap-corruption@3 invalid-free@4",
		`a, b = malloc(20), malloc(20)|free(a)|free(a); free(b); free(b)`: "heap-corruption@3 heap-corruption@3",
		`write(NULL, "x")`: "invalid-access@1",
		`p = realloc(malloc(100), 0)|expect(malloc_usable_size(p) == 12)`: "",
	} {
		r := run(t, source, raw)
		require.NoError(t, r.err, source)
		assert.Equal(t, want, r.findings(), source)
		assert.Empty(t, r.Failures, source)
	}
}

func TestFunctionsGiveTheSameWithAndWithoutTheTracker(t *testing.T) {
	for source, want := range map[string]string{
		`p = malloc(8)|print(p, p.addr, p + 4, 4 + p, p - 4, (p + 6) - p, p % 16, hex(p), NULL, bool(NULL))`:       "0x10008 65544 0x1000c 0x1000c 0x10004 6 8 0x10008 NULL False",
		`p = malloc(8)|print(p == 0x10008, p != 0, p < p + 1, 0x20000 > p, NULL == 0, p == "x", {p: 1}[p + 0])`:    "True True True True True False 1",
		`p = calloc(2, 4)|memset(p, "a", 3)|memcpy(p + 3, p, 2)|print(strlen(p), str(read(p, 5)))`:                 `5 aaaaa`,
		`p = strcpy(malloc(9), strdup("abc"))|memcpy(p + 3, "de", 3)|print(strlen(p))`:                             "5",
		`p = malloc(8)|write(p, [1, 2, 0, 0])|write_word(p + 4, -1)|print(read_word(p), read_ptr(p + 4))`:          "513 0xffffffff",
		`print(memalign(256, 1) % 256, valloc(1) % 4096, malloc_usable_size(pvalloc(1)) >= 4096)`:                  "0 0 True",
		`print(independent_calloc(2, 4), independent_comalloc([1, 30]), independent_calloc(0, 1))`:                 "[0x10008, 0x10018] [0x10028, 0x10038] []",
		`print(independent_calloc(2, 1 << 30), independent_comalloc([SIZE_MAX]))`:                                  "None None",
		`free(malloc(9000))|print(malloc_footprint(), malloc_trim(0), malloc_footprint(), malloc_max_footprint())`: "12288 1 4096 12288",
		`print(mallopt(M_GRANULARITY, 100), mallopt(M_MMAP_THRESHOLD, -1), sbrk(8), sbrk(1 << 31))`:                "0 1 0x10000 NULL",
		`malloc(8)|print(mallinfo().keepcost, stats().malloc_calls, check(), sum([1, 2]))`:                         "4040 1 True 3",
		`heap(bits=64, dlmalloc="2.8.6")|print(malloc(size=1), hex(SIZE_MAX))`:                                     "0x10010 0xffffffffffffffff",
		`def free(p): print("mine")|for f in [free]: f(0)|for i in range(1): free(0)`:                              "mine\nmine",
		`print("-".join(["a", "b"]).replace("a", "cc"), struct(join=len).join("xyz"))`:                             "cc-b 3",
		`a, b = 3, 0|print(a * b, a * a, "x" * a, [1] * b, "x" * -a)`:                                              "0 9 xxx []",
		`print("\x1b[2J")`: `\x1b[2J`,
	} {
		for _, config := range []script.Config{raw, {Flags: []machine.Choice{{Name: "guard", Value: "0"}}}} {
			r := run(t, source, config)
			require.NoError(t, r.err, source)
			assert.Equal(t, want, r.printed, source)
			assert.Empty(t, r.Report.Mistakes, source)
		}
	}
}

func TestFlagsWinOverHeap(t *testing.T) {
	r := run(t, `heap(bits=64, guard=0)|print(malloc(20), malloc(1))`, script.Config{Flags: []machine.Choice{{Name: "bits", Value: "32"}}})
	assert.Equal(t, "0x10008 0x10020", r.printed)
}

func TestBlocksAreCalledByTheirVariables(t *testing.T) {
	r := run(t, `a = malloc(1)|alias = a|xs = [malloc(1), {"k": struct(f=malloc(1))}]|m = mark()|malloc(1)|`+
		`print([b.name for b in leaks()], [b.id for b in leaks(since=m)])`, script.Config{})
	assert.Equal(t, `["a", "xs[0]", "xs[1][\"k\"].f", ""] [4]`, r.printed)
}

func TestSitesHaveFunctionsAndCallers(t *testing.T) {
	r := run(t, `heap(stack_depth=4)|def inner():|  return malloc(1)|def outer():|  return inner()|outer()|inner()`, script.Config{})
	var sites []string
	for _, leak := range r.Report.Leaks {
		sites = append(sites, fmt.Sprint(leak.AllocatedAt))
	}
	assert.Equal(t, []string{"[t.star:3 in inner t.star:5 in outer t.star:6]", "[t.star:3 in inner t.star:7]"}, sites)
}

func TestARunStopsOnlyWhenItMust(t *testing.T) {
	r := run(t, `p = malloc(20)|malloc(8)|free(p)|write(p, "oops")|malloc(20)|print("not reached")`, script.Config{})
	require.NoError(t, r.err)
	assert.Equal(t, "use-after-free@4", r.findings())
	assert.Equal(t, 5, r.Stopped.At.Top().Line)
	assert.Empty(t, r.printed)

	r = run(t, `heap(stop_at=2, fail_at=1)|print(malloc(1))|malloc(1)|malloc(1)`, script.Config{})
	assert.Equal(t, []any{"NULL", 4}, []any{r.printed, r.Stopped.At.Top().Line})

	r = run(t, `expect(1 > 2, "no")|print("on")`, script.Config{})
	assert.Equal(t, []any{"on", "no", false}, []any{r.printed, r.Failures[0].Message, r.Clean()})
}

func TestAlignedCallsFollowC(t *testing.T) {
	r := run(t, `print([bool(aligned_alloc(a, 5)) for a in (0, 1, 24, 64)], aligned_alloc(256, 1) % 256)|`+
		`print([bool(posix_memalign(a, 5)) for a in (0, 2, 4, 24)], posix_memalign(512, 1) % 512)`, script.Config{})
	assert.Equal(t, "[False, True, False, True] 0\n[False, False, True, False] 0", r.printed)
	r = run(t, `heap(bits=64)|print(posix_memalign(4, 1), bool(posix_memalign(8, 1)))`, script.Config{})
	assert.Equal(t, "NULL True", r.printed)
}

func TestAnExpectsReadsAreToldFromTheScriptsOwn(t *testing.T) {
	var in *script.Interpreter
	var own []int
	in, err := script.New("t.star", script.Config{Out: io.Discard, OnMachine: func(m *machine.Machine) {
		m.Watch(func(step *machine.Step) {
			if !in.ForExpect(step) {
				own = append(own, step.Line)
			}
		})
	}})
	require.NoError(t, err)
	defer in.Close()
	require.NoError(t, in.Run(t.Context(), `def head(p): return peek(p - 4, 1)
p = malloc(8)
expect(head(p) and malloc_usable_size(p))
expect(malloc(1))
expect(read(p, 9))
expect(
    not read(p, 1))
read(p, 1)`))
	assert.Equal(t, []int{2, 4, 5, 8}, own, "an allocation and a mistake are the script's own")
	assert.Equal(t, 6, in.Failures()[0].At.Top().Line)
}

func TestScriptsRunOnTheTextbooksAllocators(t *testing.T) {
	r := run(t, `heap(dlmalloc="2.8.6")|heap(allocator="implicit", tags="header", guard=0)|`+
		`print([hex(ord(peek(malloc(n) - 4, 1))) for n in (1, 5, 12, 13)])`, script.Config{})
	require.NoError(t, r.err)
	assert.Equal(t, `["0x9", "0x11", "0x11", "0x19"]`, r.printed, "CS:APP's practice problem 9.6")

	for _, allocator := range []string{"implicit", "explicit", "segregated"} {
		flags := []machine.Choice{{Name: "allocator", Value: allocator}}
		r = run(t, `heap(footers=True)|p = realloc(aligned_alloc(64, 5), 9)|poke(p + 9, "x")|free(p)|free(p)|strdup("lost")`, script.Config{Flags: flags})
		require.NoError(t, r.err)
		assert.Equal(t, "overrun@4 double-free@5 lost@6", r.findings(), allocator)
	}
}

func TestFlagsMaySuitAnAllocatorThatTheScriptChooses(t *testing.T) {
	config := script.Config{Flags: []machine.Choice{{Name: "tags", Value: "header"}, {Name: "align", Value: "4"}}}
	for _, source := range []string{`heap(allocator="implicit", guard=0)`, `heap(guard=0)|heap(fit="best")`} {
		r := run(t, source+`|print(-(malloc(1) - malloc(1)))`, config)
		require.NoError(t, r.err, source)
		assert.Equal(t, "8", r.printed, source)
	}
	for _, source := range []string{`x = 1`, `malloc(1)`, `heap(guard=0)|dump()`, `heap(footers=True)`, `heap(allocator="dlmalloc")`} {
		assert.ErrorContains(t, run(t, source, config).err, "tags: this means nothing to the allocator dlmalloc", source)
	}
}
