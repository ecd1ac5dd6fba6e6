package preload

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

func build(t *testing.T, source string, flags ...string) string {
	if _, err := exec.LookPath("cc"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs cc")
	}
	program := filepath.Join(t.TempDir(), "program")
	var messages strings.Builder
	require.NoError(t, cc.Build(t.Context(), &messages, program, []string{source}, flags...), "%s", &messages)
	return program
}

func TestBothSidesAgreeOnTheChannel(t *testing.T) {
	var c channel
	var box mailbox
	source := "#include <stddef.h>\n#include \"protocol.h\"\nint main(void) {}\n"
	for expression, value := range map[string]uintptr{
		"sizeof(struct message)": unsafe.Sizeof(box.call), "sizeof(struct mailbox)": unsafe.Sizeof(box),
		"offsetof(struct mailbox, message)": unsafe.Offsetof(box.call), "offsetof(struct channel, nudges)": unsafe.Offsetof(c.nudges),
		"offsetof(struct channel, tail)": unsafe.Offsetof(c.tail), "offsetof(struct channel, head)": unsafe.Offsetof(c.head),
		"offsetof(struct channel, attempt)": unsafe.Offsetof(c.attempt), "offsetof(struct channel, ring)": unsafe.Offsetof(c.ring),
		"RING_BYTES": ringBytes, "SECRET_BYTES": secretBytes, "FREED_BYTE": FreedByte, "GUARD_BYTE": GuardByte,
		"QUICK_FREE_BYTES": QuickFreeBytes, "STOCK_STEP": StockStep, "SHELF_DEPTH": ShelfDepth, "offsetof(struct channel, guard)": unsafe.Offsetof(c.guard),
		"offsetof(struct channel, watched)": unsafe.Offsetof(c.watched), "FAMILY_NEW_ARRAY": uintptr(trace.NewArray),
		"EXIT": uintptr(Exit), "CLEANED": uintptr(opCleaned),
	} {
		source += fmt.Sprintf("_Static_assert(%s == %d, %[1]q);\n", expression, value)
	}
	file := filepath.Join(t.TempDir(), "agree.c")
	require.NoError(t, os.WriteFile(file, []byte(source), 0o666))
	build(t, file, "-Iinterposer")
}

// A ledger follows the addresses that are live in one recorded process.
type ledger struct {
	*Process
	all    *[]*ledger
	live   map[uint64]uint64
	calls  int
	faults []string
}

func (l *ledger) Calls(calls []Call) {
	for _, c := range calls {
		l.calls++
		if (c.Op == Free || c.Op == Realloc) && c.Arg != 0 {
			if _, known := l.live[c.Arg]; !known {
				l.faults = append(l.faults, fmt.Sprintf("%#x was freed unseen", c.Arg))
			}
			delete(l.live, c.Arg)
		}
		if _, known := l.live[c.Result]; c.Op < Free && known {
			l.faults = append(l.faults, fmt.Sprintf("%#x was handed out twice", c.Result))
		} else if c.Op < Free {
			l.live[c.Result] = c.Size
		} else if c.Op == UnfinishedRealloc {
			l.faults = append(l.faults, "unfinished realloc")
		}
	}
}

func (l *ledger) Fork(p *Process) (Handler, error) {
	child := &ledger{Process: p, all: l.all, live: map[uint64]uint64{}}
	for address, size := range l.live {
		child.live[address] = size
	}
	*l.all = append(*l.all, child)
	return child, nil
}

func (l *ledger) End() {
	for _, address := range l.Kept() {
		delete(l.live, address)
	}
}

func (l *ledger) sizes() (sizes []uint64) {
	for _, size := range l.live {
		sizes = append(sizes, size)
	}
	return sizes
}

func record(t *testing.T, stdout io.Writer, argv ...string) (all []*ledger, result Result) {
	result, err := Run(t.Context(), Program{Path: argv[0], Argv: argv, Stdout: stdout, Stderr: os.Stderr, Start: func(p *Process) (Handler, error) {
		all = append(all, &ledger{Process: p, all: &all, live: map[uint64]uint64{}})
		return all[len(all)-1], nil
	}})
	require.NoError(t, err)
	return all, result
}

func TestRecording(t *testing.T) {
	program := build(t, "testdata/recorded.c", "-pthread", "-w")

	for habit, printed := range map[string]string{"threads": "", "quick-exit": "hello\n", "cookie": "written\n"} {
		t.Run(habit, func(t *testing.T) {
			var out strings.Builder
			all, result := record(t, &out, program, habit)
			assert.Equal(t, 0, result.Status)
			assert.Equal(t, printed, out.String())
			require.Len(t, all, 1)
			assert.Empty(t, all[0].faults)
			assert.Contains(t, all[0].sizes(), uint64(11))
			assert.NotContains(t, all[0].sizes(), uint64(4096), "the buffer of stdout")
			assert.True(t, all[0].Exited)
		})
	}

	t.Run("daemon", func(t *testing.T) {
		all, _ := record(t, io.Discard, program, "daemon")
		require.Len(t, all, 2)
		assert.Equal(t, []uint64{11}, all[0].sizes())
		assert.Same(t, all[0].Process, all[1].Parent)
	})

	t.Run("a realloc that aborts", func(t *testing.T) {
		all, result := record(t, nil, program, "bad-realloc")
		assert.Equal(t, "signal: aborted", result.Ending)
		assert.Equal(t, []string{"unfinished realloc"}, all[0].faults)
	})

	t.Run("an empty environment", func(t *testing.T) {
		all, result := record(t, nil, "env", "-i", program, "none")
		require.Len(t, all, 2)
		assert.Same(t, all[0].Process, all[1].Previous)
		assert.Equal(t, []uint64{11}, all[1].sizes())
		assert.Empty(t, result.Notes)
	})

	t.Run("a static child", func(t *testing.T) {
		_, result := record(t, nil, "sh", "-c", build(t, "testdata/recorded.c", "-pthread", "-w", "-static")+" none; true")
		require.Len(t, result.Notes, 1)
		assert.Contains(t, result.Notes[0], "was not checked: it is statically linked")
	})
}
