// Package cli is the command line: it reads flags, opens files, and wires the
// other packages together. Each command has a file of its own.
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// The exit statuses.
const (
	statusClean       = 0
	statusFindings    = 1
	statusBadInput    = 2
	statusInterrupted = 130
	statusTerminated  = 143
)

// ballast is never touched, so it costs no memory. It makes the collector run
// far less often for a script, which has much garbage and little live data.
var ballast = make([]byte, 16<<20)

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	out            io.Writer // stdout, buffered unless it is a terminal
	buffer         *bufio.Writer
	style          style.Style
	status         int
}

// Main runs the program with the arguments after its name, and returns its
// exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, buffer: bufio.NewWriterSize(stdout, 64<<10), style: style.For(stdout)}
	a.out = a.buffer
	if style.IsTerminal(stdout) {
		a.out = stdout
	}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetIn(stdin)
	root.SetOut(a.out)
	root.SetErr(stderr)
	if err := root.Execute(); err != nil {
		a.complain(err)
	}
	if err := a.buffer.Flush(); err != nil {
		a.complain(err)
	}
	runtime.KeepAlive(ballast)
	return a.status
}

func (a *app) rootCommand() *cobra.Command {
	root := a.runCommand() // "heapsim FILE" is "heapsim run FILE"
	root.Use = "heapsim [FILE...]"
	root.Long = `heapsim simulates a dlmalloc heap, address for address, and finds the mistakes
that programs make with it. "heapsim FILE..." is "heapsim run FILE...",
for scripts or for the C files of a program.

New to allocators? Start with "heapsim lesson".`
	root.Example = ""
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SuggestionsMinimumDistance = 2
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	run := root.RunE
	root.Args = cobra.ArbitraryArgs
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		if _, err := os.Stat(args[0]); err != nil && len(cmd.SuggestionsFor(args[0])) > 0 && args[0] != "-" && cmd.ArgsLenAtDash() != 0 {
			return fmt.Errorf("%s: no such file or command; did you mean %s?", args[0], strings.Join(cmd.SuggestionsFor(args[0]), " or "))
		}
		return run(cmd, args)
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		a.compareCommand(), a.jobCommand(), a.labCommand(), a.lessonCommand(), a.quizCommand(), a.recordCommand(),
		a.replCommand(), a.replayCommand(), a.runCommand(), a.serveCommand(), a.siteCommand(), a.viewCommand(),
	)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// complain reports an error and sets the exit status for it.
func (a *app) complain(err error) {
	_ = a.buffer.Flush() // to keep the order; Main reports a failure
	if errors.Is(err, context.Canceled) {
		fmt.Fprintln(a.stderr, "interrupted")
		a.worsen(statusInterrupted)
		if errors.Is(err, preload.ErrTerminated) {
			a.worsen(statusTerminated)
		}
		return
	}
	fmt.Fprintln(a.stderr, words.PrintableLines(err.Error()))
	a.worsen(statusBadInput)
}

// worsen sets the exit status, unless it is worse already.
func (a *app) worsen(status int) { a.status = max(a.status, status) }
