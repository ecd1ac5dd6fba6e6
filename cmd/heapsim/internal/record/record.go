// Package record runs an unchanged Linux program and writes a trace of its
// calls to the allocator.
//
// The work has two halves. While the program runs, a small preloaded library,
// the interposer, appends binary records to a log that all its processes share.
// It does as little as it can, and its C source is in the folder of that name.
// When the program has ended, however it ended, this package puts the records
// in order, turns return addresses into source lines while the binaries are
// still at hand, and writes the text that package trace reads.
package record

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
)

// Stdio is the program's standard input, output and error. Nil is /dev/null.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// A Result tells how the program ended, and how much was recorded.
type Result struct {
	Status    int    // as a shell gives it: the exit status, or 128 plus the signal
	Ending    string // "exit status 0", or "signal: aborted"
	Calls     int
	Processes int
	Warning   string // why the trace may not be the whole story; usually empty
}

// Run runs argv and writes its trace to output, gzipped if the name ends in
// ".gz". A program that fails or crashes is not an error. If ctx is cancelled,
// the program is stopped and the trace so far is written.
func Run(ctx context.Context, output string, argv []string, stdio Stdio) (Result, error) {
	if runtime.GOOS != "linux" {
		return Result{}, fmt.Errorf("recording needs Linux, and this is %s; record there, and the trace replays anywhere", runtime.GOOS)
	}
	if len(argv) == 0 {
		return Result{}, errors.New("no program to record")
	}
	program, err := findProgram(argv[0], output)
	if err != nil {
		return Result{}, err
	}
	scratch, err := os.MkdirTemp("", "heapsim-record-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.Abs(scratch); err != nil {
		return Result{}, err
	}
	library, err := buildInterposer(ctx, scratch)
	if err != nil {
		return Result{}, err
	}
	log, err := createLog(filepath.Join(scratch, "log"))
	if err != nil {
		return Result{}, err
	}
	defer log.file.Close()

	command := exec.CommandContext(ctx, program)
	command.Args = argv
	command.Stdin, command.Stdout, command.Stderr = stdio.In, stdio.Out, stdio.Err
	command.Env = append(os.Environ(),
		"LD_PRELOAD="+strings.TrimSpace(library+" "+os.Getenv("LD_PRELOAD")),
		"HEAPSIM_LOG="+log.file.Name())

	// The program runs inside Write, so that a bad output path is found first.
	var result Result
	err = files.Write(output, nil, files.Recording, func(w io.Writer) (err error) {
		if result, err = runToEnd(command); err != nil {
			return err
		}
		return packed(w, output, func(w io.Writer) error { return writeTrace(w, log, command, &result) })
	})
	if err == nil && log.overflowed {
		err = fmt.Errorf("%s holds only the first %d calls: the log in %s ran out of room; set TMPDIR to a larger disk, or lift ulimit -v",
			output, result.Calls, os.TempDir())
	}
	return result, err
}

func runToEnd(command *exec.Cmd) (Result, error) {
	// Ctrl-C reaches the program too, so give it time to end in its own way.
	const grace = time.Second
	command.Cancel = func() error {
		time.AfterFunc(grace, func() { _ = command.Process.Signal(syscall.SIGTERM) })
		return nil
	}
	command.WaitDelay = 3 * grace

	err := command.Run()
	state := command.ProcessState
	if state == nil {
		return Result{}, err
	}
	result := Result{Status: state.ExitCode(), Ending: strings.TrimSuffix(state.String(), " (core dumped)")}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Status = 128 + int(status.Signal())
	}
	return result, nil
}

func packed(w io.Writer, name string, fill func(io.Writer) error) error {
	if !strings.HasSuffix(name, ".gz") {
		return fill(w)
	}
	packer, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	if err := fill(packer); err != nil {
		return err
	}
	return packer.Close()
}
