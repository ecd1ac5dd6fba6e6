package repl

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// converse returns all that a session writes, errors included.
func converse(t *testing.T, input string, flags ...machine.Choice) (string, Result) {
	var out strings.Builder
	config := script.Config{Out: &out, Flags: flags, Limits: script.Limits{Steps: 100_000}}
	result, err := Run(Config{Config: config, In: strings.NewReader(input), Err: &out})
	require.NoError(t, err)
	return out.String(), result
}

func TestTextIsCutIntoInputs(t *testing.T) {
	for name, test := range map[string]struct {
		typed bool
		input string
		want  []string
	}{
		"lines":            {false, "a = 1\r\n\n  b = 2  ", []string{"a = 1", "b = 2"}},
		"a file's block":   {false, "def f(): # why\n  a\n\n# c\n  b\nf()", []string{"def f(): # why\n  a\n\n# c\n  b", "f()"}},
		"a typed block":    {true, "for i in x:\n  a\n\n  b", []string{"for i in x:\n  a", "b"}},
		"else":             {true, "if a: b\nelif c: d\nelse:\n  e\nelsewhere()", []string{"if a: b\nelif c: d\nelse:\n  e", "elsewhere()"}},
		"a margin":         {false, "  if a:\n    b\n  else:\n    c\n  d", []string{"if a:\n  b\nelse:\n  c", "d"}},
		"brackets":         {false, "a = [\nmalloc(1),\nmalloc(2)\n]\nb", []string{"a = [\nmalloc(1),\nmalloc(2)\n]", "b"}},
		"quoted brackets":  {false, "a = '(\\'' # [\nb", []string{"a = '(\\'' # [", "b"}},
		"a long string":    {true, "a = '''(\n\nb = 1\n'''\nc", []string{"a = '''(\n\nb = 1\n'''", "c"}},
		"a backslash":      {false, "a = 1 + \\\n2\nb", []string{"a = 1 + \\\n2", "b"}},
		"an open bracket":  {false, "a = malloc(8\nb = 1\nc", []string{"a = malloc(8", "b = 1", "c"}},
		"a spare bracket":  {false, "a)\nb", []string{"a)", "b"}},
		"giving up on one": {true, "a = malloc(8\n\n1", []string{"a = malloc(8", "1"}},
	} {
		reader := inputReader{readLine: linesOf(strings.NewReader(test.input), script.Limits{}), typed: test.typed}
		var got []string
		for input, err := reader.next(); err == nil; input, err = reader.next() {
			got = append(got, input)
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestAFailedInputLeavesNoTrace(t *testing.T) {
	for input, message := range map[string]string{
		"p = = 1":                                  "repl:3: got '='",
		"free(p); xs.append(1); 1 // 0":            "division by zero",
		"while True: xs.append(malloc(8))":         "--max-steps raises the limit",
		"def f(): return f() + malloc(1)\nf()":     "--max-",
		"heap(bits=64)":                            "before the first allocation",
		"xs.append(1)\x00":                         "a NUL byte",
		"p = None; [0] * 100000000000":             "--max-memory raises the limit",
		"for i in range(3):\n  xs.append(unknown)": "repl:4: undefined: unknown",
	} {
		out, result := converse(t, "p = malloc(8)\nxs = []\n"+input+"\n(p, xs, malloc(8))\n")
		assert.Contains(t, out, message)
		assert.Contains(t, out, "(0x10008, [], 0x10020)\n", input)
		assert.True(t, result.Errors, input)
	}
}

func TestAnInterruptEndsOnlyTheInput(t *testing.T) {
	var out strings.Builder
	s, err := newSession(script.Config{Out: &out})
	require.NoError(t, err)
	defer s.close()
	r := &repl{Config: Config{Config: s.config, Err: &out}, session: s}
	r.evaluate(t.Context(), "p = malloc(8)")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.Machine().Watch(func(*machine.Step) { cancel() })
	r.evaluate(ctx, "while True: malloc(8)")
	r.evaluate(t.Context(), "malloc(8)")
	assert.Equal(t, "interrupted\nAll of that input is undone.\n0x10020\n", out.String())
}

func TestADamagedHeapCanBeUndone(t *testing.T) {
	out, result := converse(t, "a = malloc(8); b = malloc(8)\nfree(a)\nwrite_word(a, 1)\nmalloc(8)\nundo\nmalloc(8)\n",
		machine.Choice{Name: "raw", Value: "true"})
	assert.Regexp(t, `(?s)too damaged to go on.*Undone: write_word\(a, 1\)\n0x10008\n`, out)
	assert.Equal(t, Result{Findings: true}, result)
}

func TestUndoPassesOverWhatOnlyLooks(t *testing.T) {
	out, result := converse(t, "p = malloc(8)\nprint('once')\nfree(p)\nq = 1\nprint(p)\n# note\np\nundo 2\nscript\nfree(p)\n")
	assert.Contains(t, out, "Undone: q = 1\nUndone: free(p)\n  1  p = malloc(8)\n  2  print('once')\ncalls")
	assert.Equal(t, 1, strings.Count(out, "once\n"))
	assert.Equal(t, Result{}, result)

	out, _ = converse(t, "undo\nSIZE_MAX", machine.Choice{Name: "bits", Value: "64"})
	assert.Contains(t, out, "there is nothing to undo\n18446744073709551615\n")
}

func TestMistakesAreShownWhenMade(t *testing.T) {
	out, result := converse(t, "p = malloc(8)\ndef drop(): free(p)\ndrop()\n1\ndrop()\n2\ndrop()\n3\nexpect(False, 'no')\n4\n")
	assert.Regexp(t, `(?s)^1\ndouble-free.*\n2\ndouble-free.*\n3\nexpect failed: no.*\n4\n.*1 failed expect\n$`, out)
	assert.Equal(t, Result{Findings: true}, result)
}

func TestValuesAreShownSafely(t *testing.T) {
	out, _ := converse(t, "'\\x1b[2J'\nNone\nx = [1]\nfor i in range(99): x = [x, x]\nx\n")
	assert.Regexp(t, `^"\\x1b\[2J"\n<list, too long to show`, out)
}

func TestAVariableHidesACommand(t *testing.T) {
	out, _ := converse(t, "undo = 7\nundo\n:undo\nquit() # now\nprint('late')\n")
	assert.Regexp(t, `^7\nUndone: undo = 7\ncalls`, out)
}

func TestASavedScriptGivesTheSameHeap(t *testing.T) {
	flags := []machine.Choice{{Name: "bits", Value: "64"}, {Name: "footers", Value: "true"}, {Name: "arena", Value: "1 MiB"},
		{Name: "ignore", Value: "overrun"}, {Name: "ignore", Value: "underrun"}}
	for name, test := range map[string]struct {
		input string
		flags []machine.Choice
	}{
		"flags":                  {"heap(guard=0)\np = malloc(8); q = malloc(1 << 20); memset(p, 0, 9)", flags},
		"failures and undo":      {"p = malloc(8)\nq = malloc(99); oops\nfree(p)\nundo\nr = malloc(5)", nil},
		"a number first":         {"42\nmalloc(8)", nil},
		"a name never defined":   {"def f(): return g()\nif False: h\nmalloc(8)", nil},
		"a global that changes":  {"n = 1\ndef f(): malloc(n)\nfor n in [10, 200]: f()\nn += 3000; f()", nil},
		"a global that is later": {"n = 1; f = lambda: malloc(n)\n(n, [m]) = 500, [2]\nf()", nil},
	} {
		path := filepath.Join(t.TempDir(), file)
		out, _ := converse(t, test.input+"\nsave "+path, test.flags...)
		saved, err := os.Open(path)
		require.NoError(t, err, name)
		source, err := script.Load(file, saved, script.Limits{})
		require.NoError(t, err, name)
		require.NoError(t, saved.Close())
		interpreter, err := script.New(file, script.Config{Out: io.Discard})
		require.NoError(t, err)
		require.NoError(t, interpreter.Run(t.Context(), source), name)
		outcome := interpreter.Finish()
		assert.Contains(t, out, outcome.Report.Stats.String()+report.Text{}.Verdict(outcome), name)
		require.NoError(t, interpreter.Close())
	}
}

func TestSaveReplacesOnlyWhenTold(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("my work.star", []byte("old\n"), 0o600))
	for _, step := range []struct{ input, want string }{
		{"a = 1\nsave my work.star", "old\n"},
		{"a = 1\nsave! my work.star\nb = 2\nsave('my work.star')", "a = 1\nb = 2\n"},
	} {
		converse(t, step.input)
		saved, err := os.ReadFile("my work.star")
		require.NoError(t, err)
		assert.Equal(t, step.want, string(saved))
	}
}

func TestHelpCoversEveryFunction(t *testing.T) {
	overview, _ := converse(t, "help")
	for _, f := range script.Functions() {
		assert.True(t, slices.Contains(strings.Fields(overview), f.Name), f.Name)
		out, _ := converse(t, "help("+f.Name+")")
		assert.Contains(t, out, f.Help)
	}
}

func TestCompletion(t *testing.T) {
	s, err := newSession(script.Config{Out: io.Discard})
	require.NoError(t, err)
	defer s.close()
	require.NoError(t, s.Redo("unit = malloc(8)"))
	for typed, want := range map[string][]string{
		"p = rea":  {"p = read(", "p = read_ptr(", "p = read_word(", "p = realloc("},
		"un":       {"undo", "unit"},
		"free(un":  {"free(unit"},
		"unit.a":   {"unit.addr"},
		"f().m":    nil,
		"help fre": {"help free"},
		"    ":     {"        "},
	} {
		var got []string
		head, choices := complete(typed, s.Names())
		for _, choice := range choices {
			got = append(got, head+choice)
		}
		assert.Equal(t, want, got, typed)
	}
}

func TestTheGuardIsExplainedWhereThereIsOne(t *testing.T) {
	out, _ := converse(t, "help\n-(malloc(20) - malloc(20))")
	assert.Regexp(t, `(?s)a chunk of 32 bytes.*heap\(guard=0\).*\n32\n`, out)
	out, _ = converse(t, "heap(guard=0)\nhelp\n-(malloc(20) - malloc(20))")
	assert.NotContains(t, out, "guard bytes")
	assert.Contains(t, out, "\n24\n")
}
