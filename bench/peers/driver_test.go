package peers

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/bench/workload"
)

// driver is testdata/driver.c, compiled when it is first needed. It is a
// process of its own because in a process with threads, as Go's is, glibc's
// malloc takes locks.
type driver struct{ compile func() (string, error) }

func newDriver(tb testing.TB, flags ...string) driver {
	program := filepath.Join(tb.TempDir(), "driver")
	return driver{sync.OnceValues(func() (string, error) {
		args := append([]string{"-O2", "-g", "-fno-builtin", "-o", program, "testdata/driver.c"}, flags...)
		if output, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("cc cannot build the driver with flags %v: %w\n%s", flags, err, output)
		}
		return program, nil
	})}
}

// argv returns the command that sets w up, warms up, and makes more calls.
func (d driver) argv(tb testing.TB, w *workload.Workload, calls int) []string {
	program, err := d.compile()
	if err != nil {
		skip(tb, err)
	}
	encoded, err := binary.Append(nil, binary.NativeEndian, w.Whole())
	require.NoError(tb, err)
	argv := []string{program, scratchFile(tb, "calls", encoded)}
	for _, n := range []int{w.Slots, len(w.Setup), len(w.Lap), calls} {
		argv = append(argv, strconv.Itoa(n))
	}
	return argv
}

// time is [workload.Workload.Time] in C, under a checker's command if one is given.
func (d driver) time(b *testing.B, w *workload.Workload, checker ...string) {
	argv := slices.Concat(checker, d.argv(b, w, b.N))
	cmd := exec.CommandContext(b.Context(), argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	start, err := cmd.StdinPipe()
	require.NoError(b, err)
	signals, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	await := func() {
		_, err := signals.Read(make([]byte, 1))
		require.NoError(b, err, "the driver ended early")
	}

	await()
	b.ResetTimer()
	require.NoError(b, start.Close())
	await()
	b.StopTimer()
	require.NoError(b, cmd.Wait())
}

// tool returns the path of a program, or skips the benchmark that needs it.
func tool(tb testing.TB, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		skip(tb, err)
	}
	return path
}

// skip prints its reason, which go test would show only with -v.
func skip(tb testing.TB, reason error) {
	fmt.Fprintf(os.Stderr, "skipping %s: %v\n", tb.Name(), reason)
	tb.SkipNow()
}

func scratchFile(tb testing.TB, name string, content []byte) string {
	path := filepath.Join(tb.TempDir(), name)
	require.NoError(tb, os.WriteFile(path, content, 0o600))
	return path
}
