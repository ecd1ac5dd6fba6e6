package preload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
)

// Run runs a program until its first process ends. A program that fails or
// crashes is not an error. Signals that ask heapsim to end are passed on to the
// program, which decides. If ctx is cancelled, the program is made to end.
func Run(ctx context.Context, program Program) (Result, error) {
	path, err := find(program.Path)
	if err != nil {
		return Result{}, err
	}
	// A signal that is ignored, as under nohup, must be so in the program too.
	ending := slices.DeleteFunc([]os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP}, signal.Ignored)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, ending...)
	defer signal.Stop(signals)

	temp := os.TempDir()
	if !cc.CanPreloadFrom(temp) {
		temp = "/tmp"
	}
	scratch, err := os.MkdirTemp(temp, "heapsim-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	building, stop := signal.NotifyContext(ctx, ending...)
	library, err := buildLibrary(building, scratch)
	if stop(); len(signals) > 0 { // stop waits until a signal has reached every channel
		err = context.Canceled
		if <-signals == unix.SIGTERM {
			err = ErrTerminated
		}
	}
	if err != nil {
		return Result{}, err
	}
	_ = os.Remove(scratch) // if it is empty, so that a kill leaves nothing behind
	s, err := listen(program)
	if err != nil {
		return Result{}, err
	}

	command := &exec.Cmd{
		Path: path, Args: program.Argv, Stdin: program.Stdin, Stdout: s.Stdout, Stderr: s.Stderr,
		Env:       append(os.Environ(), "LD_PRELOAD="+strings.TrimSpace(library+" "+os.Getenv("LD_PRELOAD")), "HEAPSIM_LINK="+s.secret+s.name),
		WaitDelay: time.Second, // for a Stdin that is no file, and never ends
	}
	result, err := runToEnd(ctx, command, signals)
	notes, failure := s.close()
	if result.Notes = notes; err == nil && failure == nil && len(s.byPID) == 0 && !result.Interrupted && result.Status != statusNotLoaded {
		err = fmt.Errorf("%s: none of its calls were seen (%s): it did not load heapsim's library; it may be built for another C library, be a script for a static interpreter, or be short of address space for the arena",
			program.Argv[0], result.Ending)
	}
	return result, errors.Join(err, failure)
}

// statusNotLoaded is that of a program whose libraries are missing. The loader has said so.
const statusNotLoaded = 127

func runToEnd(ctx context.Context, command *exec.Cmd, signals <-chan os.Signal) (Result, error) {
	if err := command.Start(); err != nil {
		return Result{}, fmt.Errorf("%s: %w", command.Args[0], errors.Unwrap(err))
	}
	result := Result{PID: command.Process.Pid}
	ended := make(chan struct{})
	go func() {
		awaitDeath(result.PID)
		close(ended)
	}()

	// A signal that was sent to the whole group has reached the program too, so
	// it gets a moment to end in its own way.
	const grace = 500 * time.Millisecond
	send := func(s os.Signal, after time.Duration) {
		time.AfterFunc(after, func() { _ = command.Process.Signal(s) })
	}
	for cancelled := ctx.Done(); ended != nil; {
		select {
		case s := <-signals:
			if result.Interrupted = true; !isFromTerminal(s) {
				send(s, grace)
			}
		case <-cancelled:
			result.Interrupted, cancelled = true, nil
			send(unix.SIGTERM, grace)
			send(unix.SIGKILL, 6*grace)
		case <-ended:
			ended = nil
		}
	}

	err := command.Wait()
	state := command.ProcessState
	if state == nil {
		return result, err
	}
	result.Status, result.Ending = state.ExitCode(), strings.TrimSuffix(state.String(), " (core dumped)")
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Signal, result.Status = status.Signal(), 128+int(status.Signal())
	}
	return result, nil
}

// awaitDeath is needed because a plain wait also returns when [Process.Inspect]
// stops the first thread.
func awaitDeath(pid int) {
	const trapped = 4 // CLD_TRAPPED
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil)
		if !errors.Is(err, unix.EINTR) && info.Code != trapped {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// isFromTerminal guesses whether a key sent a signal, to the program as well.
func isFromTerminal(s os.Signal) bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(foreground) == unix.Getpgrp() && (s == unix.SIGINT || s == unix.SIGQUIT)
}

// SignalName returns a name such as "SIGSEGV".
func SignalName(signal syscall.Signal) string {
	return cmp.Or(unix.SignalName(signal), fmt.Sprint("signal ", int(signal)))
}
