//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// endless starts a script that prints for ever, and waits until it does.
func endless(t *testing.T) (cmd *exec.Cmd, stdout io.ReadCloser, stderr *bytes.Buffer) {
	cmd, stderr = exec.CommandContext(t.Context(), "heapsim", "--max-steps=1000000000000", "-"), new(bytes.Buffer)
	cmd.Stdin, cmd.Stderr = strings.NewReader("while True: print(malloc(0))"), stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return cmd, stdout, stderr
}

func TestAnInterruptEndsARun(t *testing.T) {
	cmd, stdout, _ := endless(t)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	_, err := io.Copy(io.Discard, stdout)
	require.NoError(t, err)
	assert.EqualError(t, cmd.Wait(), "exit status 130")
}

func TestAClosedPipeEndsARunQuietly(t *testing.T) {
	cmd, stdout, stderr := endless(t)
	require.NoError(t, stdout.Close())
	assert.EqualError(t, cmd.Wait(), "signal: broken pipe")
	assert.Empty(t, stderr.String())
}

func TestTerminationLeavesNoTemporaryFile(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "heapsim", "view", "-o", "page.html", "-")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	// This is more than a pipe holds, so the command is reading by the time it is written.
	_, err = io.WriteString(stdin, strings.Repeat("# a comment\n", 20_000))
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, cmd.Wait(), "exit status 143")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTerminationDuringACompile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("heapsim runs programs only on Linux")
	}
	for name, args := range map[string][]string{"the program's": {"main.c"}, "the library's": {"record", "-o", "out", "true"}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(dir+"/main.c", nil, 0o600))
			require.NoError(t, os.WriteFile(dir+"/cc", []byte("#!/bin/sh\nkill -TERM $PPID\nexec sleep 60\n"), 0o700))
			cmd := exec.CommandContext(t.Context(), "heapsim", args...)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "XDG_CACHE_HOME="+dir)
			assert.EqualError(t, cmd.Run(), "exit status 143")
		})
	}
}
