package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// save writes files into a new folder, and returns the path of its mm.c.
func save(t *testing.T, files map[string]string) string {
	if _, err := exec.LookPath("cc"); runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
		t.Skip("this needs Linux and a C compiler")
	}
	folder := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return filepath.Join(folder, "mm.c")
}

func open(t *testing.T, files map[string]string, options Options) *Allocator {
	a, err := Open(t.Context(), save(t, files), options)
	require.NoError(t, err)
	t.Cleanup(a.Close)
	return a
}

func testdata(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

// poor returns the files of the poor allocator, behind one interface and with one fault.
func poor(t *testing.T, course, fault string) map[string]string {
	return map[string]string{"mm.c": fmt.Sprintf("#define FAULT %s\n%s", fault, testdata(t, course+".c")), "poor.h": testdata(t, "poor.h")}
}

func parse(t *testing.T, text string) *Trace {
	reader, err := trace.NewReader("t.rep", strings.NewReader(text), trace.Options{})
	require.NoError(t, err)
	defer reader.Close()
	parsed, err := Read(t.Context(), "t.rep", reader)
	require.NoError(t, err)
	return parsed
}

func test(t *testing.T, a *Allocator, calls *Trace) *Result {
	result, err := a.Test(calls)
	require.NoError(t, err)
	return result
}

// requireSound checks all the built-in traces, without the cost of a score.
func requireSound(t *testing.T, a *Allocator) {
	for _, calls := range BuiltInTraces() {
		r := a.check(&Result{Trace: calls})
		require.NoError(t, a.err)
		require.Equal(t, finished, r.Verdict, "%s, line %d", calls.Name, r.last().Line)
	}
}
