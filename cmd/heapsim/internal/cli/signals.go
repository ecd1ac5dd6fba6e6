package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
)

// interruptible makes a command's body, which runs [app.untilSignal].
func (a *app) interruptible(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.untilSignal(cmd.Context(), func(ctx context.Context) error { return body(ctx, args) })
	}
}

// untilSignal does work whose context is cancelled by a signal that asks the
// process to end. Work that cannot notice that, such as a read from a terminal,
// has a second before the process ends.
func (a *app) untilSignal(parent context.Context, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(parent, endingSignals()...)
	defer stop()
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	status := func() int {
		signal.Stop(terminated) // which waits until a signal has reached every channel
		if len(terminated) > 0 {
			return statusTerminated
		}
		return statusInterrupted
	}
	disarm := context.AfterFunc(ctx, func() {
		time.Sleep(time.Second)
		files.Exit(status())
	})
	defer disarm()
	err := work(ctx)
	if status() == statusTerminated {
		a.worsen(statusTerminated)
	}
	return err
}

// endingSignals returns the signals that ask the process to end. Under nohup a
// hangup is not one.
func endingSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}
