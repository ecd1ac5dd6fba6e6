package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

const traces = "internal/trace/testdata"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"heapsim": main})
}

// TestCommandLine runs the scripts in testdata/script. With UPDATE=1 it
// rewrites the output that they compare with.
func TestCommandLine(t *testing.T) {
	samples, err := filepath.Abs(traces)
	require.NoError(t, err)
	cache := t.TempDir() // so that the scripts build the preloaded library once, and share it with no other run
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TRACES", samples)
			env.Setenv("XDG_CACHE_HOME", cache)
			return nil
		},
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"status": status},
		Condition: hasLibrary,
	})
}

// hasLibrary is the condition [library:FILE]. In CI it always holds, so that no test skips itself.
func hasLibrary(condition string) (bool, error) {
	file, ok := strings.CutPrefix(condition, "library:")
	if !ok {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	path, err := exec.Command("c++", "-print-file-name="+file).Output()
	return filepath.IsAbs(string(path)) || os.Getenv("CI") != "", err
}

// status is "status N PROGRAM ARG...": exec, for a program that must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
