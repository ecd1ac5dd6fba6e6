package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "heapsim-cache-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("XDG_CACHE_HOME", cache)
	m.Run()
}

func build(t *testing.T, compiler, source string, flags ...string) string {
	if _, err := exec.LookPath(compiler); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs " + compiler)
	}
	program := filepath.Join(t.TempDir(), "program")
	output, err := exec.Command(compiler, append([]string{"-g", "-w", "-pthread", "-o", program, source}, flags...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

func record(t *testing.T, argv ...string) (path, printed string, result Result) {
	path = filepath.Join(t.TempDir(), "out.trace.gz")
	var out strings.Builder
	result, err := Run(t.Context(), path, preload.Program{Path: argv[0], Argv: argv, Stdout: &out})
	require.NoError(t, err)
	return path, out.String(), result
}

// findings lists one process's leaks and mistakes, each with the user's line.
func findings(t *testing.T, path string, pid int) (found []string, r *trace.Reader) {
	in, err := files.Open(path, nil)
	require.NoError(t, err)
	defer in.Close()
	r, err = trace.NewReader(path, in, trace.Options{PID: pid})
	require.NoError(t, err)
	place := func(c trace.Call) string {
		stack := r.Stack(c.Stack)
		return filepath.Base(stack[stack.User()].Place())
	}

	live := map[int]trace.Call{}
	for c, err := r.Next(); !errors.Is(err, io.EOF); c, err = r.Next() {
		require.NoError(t, err)
		switch {
		case c.Op == trace.Exec:
			clear(live)
		case c.Pointer.Bad():
			found = append(found, fmt.Sprintf("bad %s at %s", c.Op, place(*c)))
		case !c.Failed:
			delete(live, c.Block)
		}
		if c.Result != 0 {
			live[c.Result] = *c
		}
	}
	for _, c := range live {
		found = append(found, fmt.Sprintf("%d at %s", c.Bytes(), place(c)))
	}
	return found, r
}

func TestTinyLeaksWhatValgrindSays(t *testing.T) {
	path, _, result := record(t, build(t, "cc", "../trace/testdata/tiny.c"))
	assert.Equal(t, []any{"exit status 0", 26, 1}, []any{result.Ending, result.CallCount, result.ProcessCount})
	found, _ := findings(t, path, 0)
	assert.ElementsMatch(t, []string{"100 at tiny.c:8", "120 at tiny.c:10", "300 at tiny.c:12", "256 at tiny.c:13"}, found)
}

func TestThreadedCxxLeaksAtTheUsersLines(t *testing.T) {
	path, printed, _ := record(t, build(t, "c++", "testdata/workers.cpp", "-O2"))
	assert.Equal(t, "done\n", printed)
	found, _ := findings(t, path, 0)
	assert.ElementsMatch(t, slices.Repeat([]string{"40 at workers.cpp:15", "24 at workers.cpp:16", "400 at workers.cpp:17"}, 4), found)
}

type cancelOnWrite func()

func (cancel cancelOnWrite) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestHabits(t *testing.T) {
	program := build(t, "cc", "testdata/habits.c", "-ldl")
	const first, copied = "11 at habits.c:34", "4 at habits.c:24"

	for habit, want := range map[string]struct {
		status int
		found  []string
	}{
		"double-free": {134, []string{"bad free at habits.c:44"}},
		"bad-realloc": {134, []string{first, "bad realloc at habits.c:46"}},
		"reused":      {3, []string{first, "50000 at habits.c:84", "bad free at habits.c:85"}},
		"killed":      {137, []string{first}},
		"daemon":      {3, []string{first, copied}},
		"exec":        {3, []string{first, copied}},
		"threads":     {3, []string{first}},
	} {
		t.Run(habit, func(t *testing.T) {
			path, _, result := record(t, program, habit)
			assert.Equal(t, want.status, result.Status)
			found, r := findings(t, path, 0)
			assert.ElementsMatch(t, want.found, found)
			assert.NotContains(t, strings.Join(r.Notes(), ""), "no free in between")
		})
	}

	t.Run("stdout's buffer is no leak, and stacks are told apart", func(t *testing.T) {
		path, printed, _ := record(t, program, "print")
		assert.Equal(t, "hello\n", printed)
		found, _ := findings(t, path, 0)
		assert.Len(t, found, 7)

		in, err := files.Open(path, nil)
		require.NoError(t, err)
		defer in.Close()
		r, err := trace.NewReader(path, in, trace.Options{})
		require.NoError(t, err)
		var callers []int
		for c, err := r.Next(); err == nil; c, err = r.Next() {
			if stack := r.Stack(c.Stack); c.Op == trace.Malloc && c.Size <= 4 {
				callers = append(callers, stack[len(stack)-1].Line)
			}
		}
		assert.Equal(t, []int{39, 40, 39, 40, 39, 40}, callers)
	})

	t.Run("fork", func(t *testing.T) {
		path, _, _ := record(t, program, "fork")
		_, r := findings(t, path, 0)
		require.Len(t, r.Processes(), 3)
		for i, own := range []string{"5000 at habits.c:74", "4 at habits.c:71", "300 at habits.c:69"} {
			found, _ := findings(t, path, r.Processes()[i].PID)
			assert.ElementsMatch(t, []string{first, own}, found)
		}
	})

	t.Run("one plugin takes another's name and place", func(t *testing.T) {
		argv := []string{program, "plugins"}
		for _, name := range []string{"one.c", "two.c"} {
			source := filepath.Join(t.TempDir(), name)
			require.NoError(t, os.WriteFile(source, []byte("#include <stdlib.h>\nvoid *make(void) { return malloc(77); }"), 0o666))
			argv = append(argv, build(t, "cc", source, "-shared", "-fPIC"))
		}
		path, _, _ := record(t, argv...)
		found, _ := findings(t, path, 0)
		assert.ElementsMatch(t, []string{first, "77 at one.c:2", "77 at two.c:2"}, found)
	})

	t.Run("an interrupt keeps the trace so far", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		path := filepath.Join(t.TempDir(), "out")
		result, err := Run(ctx, path, preload.Program{Path: program, Argv: []string{program, "sleep"}, Stdout: cancelOnWrite(cancel)})
		require.NoError(t, err)
		assert.Equal(t, "signal: terminated", result.Ending)
		found, _ := findings(t, path, 0)
		assert.Equal(t, []string{first}, found)
	})
}

func TestAProgramThatSlipsAwayGetsANote(t *testing.T) {
	_, _, result := record(t, "env", build(t, "cc", "../trace/testdata/tiny.c", "-static"))
	assert.Contains(t, strings.Join(result.Notes, ""), "statically linked")
}

func TestRefusalsSayWhy(t *testing.T) {
	const source = "../trace/testdata/tiny.c"
	program, static := build(t, "cc", source), build(t, "cc", source, "-static")
	output := filepath.Join(t.TempDir(), "out")
	refusal := func(output, program string) error {
		_, err := Run(t.Context(), output, preload.Program{Path: program, Argv: []string{program}})
		return err
	}
	assert.ErrorContains(t, refusal(output, static), "statically linked")
	assert.ErrorContains(t, refusal(output, "./missing"), "./missing: no such file")
	assert.ErrorContains(t, refusal(program, program), "not replaced")
	assert.ErrorContains(t, refusal(filepath.Join(output, "out"), program), "no such file")

	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	assert.ErrorContains(t, refusal(output, program), "needs a C compiler")
	assert.NoFileExists(t, output)
}
