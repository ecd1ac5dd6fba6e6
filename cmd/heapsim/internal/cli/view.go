package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/figure"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/replay"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

type viewFlags struct {
	output    string
	calls     view.Range
	call      int
	chosen    []machine.Choice
	limits    script.Limits
	trace     traceFlags
	reachable bool
}

func (a *app) viewCommand() *cobra.Command {
	var flags viewFlags
	cmd := &cobra.Command{
		Use:   "view -o FILE.html FILE | view -o FILE.html -- PROGRAM [ARG...]",
		Short: "Make a web page that steps through a script, a trace or a C program",
		Long: `Run a script, a trace or a program, and write one web page that steps through
it, call by call or decision by decision. The page needs no server and no
network. A program is named as for "heapsim run".

With -o FILE.svg it writes a figure in black and white instead: the heap after
the call that --call names, or else at the end.

The exit status is 0 if all is clean, 1 for findings or a failed expect, and 2
for bad usage or input.`,
		Example: `  heapsim view -o list.html list.star
  heapsim view -o app.html app.c
  heapsim view -o heap.svg --call 12 list.star
  heapsim view -o app.html --calls 200000-250000 app.trace`,
		Args: atLeastOne("a script, a trace or a program"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.checkFigureFlags(cmd); err != nil {
				return err
			}
			if program, err := programIn(cmd, args); err != nil {
				return err
			} else if program != nil {
				return a.viewProgram(cmd, program, &flags)
			} else if err := cobra.MaximumNArgs(1)(cmd, args); err != nil {
				return err
			}
			return a.interruptible(func(ctx context.Context, args []string) error {
				return a.view(&flags, func(use driverUse) error { return a.driveInput(ctx, args[0], &flags, use) })
			})(cmd, args)
		},

		DisableFlagsInUseLine: true,
	}
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write the page, or a figure, to `FILE`")
	cmd.Flags().IntVar(&flags.call, "call", 0, "draw the figure after call `N`, counted from 1")
	cmd.Flags().Var(rangeFlag(&flags.calls), "calls", "show only these calls, as in 5000-9000, 5000- or -9000")
	addMaxCallsFlag(cmd, &flags.calls.MaxCalls)
	addSettingFlags(cmd, &flags.chosen)
	addLimitFlags(cmd, &flags.limits)
	addTraceFlags(cmd, &flags.trace)
	addReachableFlag(cmd, &flags.reachable)
	return cmd
}

func addMaxCallsFlag(cmd *cobra.Command, limit *int) {
	cmd.Flags().IntVar(limit, "max-calls", view.DefaultMaxCalls, "refuse a page of more than `N` calls")
}

// otherPictures are kinds of file that a user may hope for, and that a page would be useless in.
var otherPictures = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".eps"}

// A driverUse makes a page or a figure of a run. It is called again if a trace
// needs a larger arena.
type driverUse func(ctx context.Context, file string, drive view.Driver) error

// shown is a page or a figure, ready to be written.
type shown struct {
	write   func(io.Writer) error
	clean   bool
	summary string // follows the file's name
}

func (f *viewFlags) recordPage(ctx context.Context, file string, drive view.Driver) (*shown, error) {
	r, err := view.Record(ctx, file, f.calls, drive)
	if r == nil {
		return nil, err
	}
	return &shown{r.WritePage, r.Clean, fmt.Sprintf(": %s; %s", words.Count(r.Last-r.First+1, "call"), r.Verdict)}, err
}

func (a *app) view(flags *viewFlags, run func(driverUse) error) error {
	kind, show := files.Page, flags.recordPage
	if flags.output == "" {
		return errors.New("heapsim view needs a name for the page, as in -o heap.html")
	} else if flags.wantsFigure() {
		kind, show = figure.Kind, flags.drawFigure
	} else if ext := filepath.Ext(flags.output); slices.Contains(otherPictures, strings.ToLower(ext)) {
		return fmt.Errorf("heapsim view writes no %s file; end the name in .svg for a figure, or in .html for a page", ext)
	}
	var made *shown
	var refusal error
	err := files.Write(flags.output, a.out, kind, func(w io.Writer) error {
		err := run(func(ctx context.Context, file string, drive view.Driver) (err error) {
			made, err = show(ctx, file, drive)
			return err
		})
		if _, ok := errors.AsType[*replay.Refusal](err); ok && made != nil {
			refusal = err // a heap that has run out of room is worth seeing
		} else if err != nil {
			return err
		}
		return made.write(w)
	})
	if tooMany, ok := errors.AsType[*view.TooManyCalls](err); ok {
		r := tooMany.Range
		return fmt.Errorf("%w\n  hint: choose a range, as in --calls %d-%d, or raise --max-calls", err, r.First, r.First+r.MaxCalls-1)
	} else if err != nil {
		return err
	}
	if !made.clean {
		a.worsen(statusFindings)
	}
	fmt.Fprintf(a.stderr, "wrote %s%s\n", words.Printable(flags.output), made.summary)
	return refusal
}

func (a *app) driveInput(ctx context.Context, name string, flags *viewFlags, use driverUse) error {
	p, err := a.openProgram(name, flags.limits, flags.trace)
	if err != nil {
		return err
	}
	defer p.Close()
	// Unlike a program, a file can be run twice, so too many calls are refused at once.
	checked := func(ctx context.Context, file string, drive view.Driver) error {
		if !flags.wantsFigure() {
			if err := view.CheckLength(ctx, file, flags.calls, drive); err != nil {
				return err
			}
		}
		return use(ctx, file, drive)
	}
	if p.trace == nil {
		return checked(ctx, p.Name, playground.Script(p.Name, p.source, flags.chosen, flags.limits))
	}
	progress := a.startProgress(true)
	progress.reading("recording", p.Input)
	calls := p.trace.Keep()
	err = replay.WithRoom(flags.chosen, func(chosen []machine.Choice) error {
		return checked(ctx, p.Name, traceDriver(p.Name, calls, chosen))
	})
	progress.stop()
	if err != nil {
		return err
	}
	for _, note := range p.trace.Notes() {
		fmt.Fprintln(a.stderr, "note:", words.Printable(note))
	}
	if processes := p.trace.Processes(); len(processes) > 1 && flags.trace.PID == 0 {
		fmt.Fprintf(a.stderr, "note: this is process %d, the first of %d; --pid picks another\n", processes[0].PID, len(processes))
	}
	return nil
}

func traceDriver(file string, calls *trace.Calls, flags []machine.Choice) view.Driver {
	return func(ctx context.Context, r *view.Recorder) (*report.Outcome, error) {
		settings, err := replay.Settings(flags)
		if err != nil {
			return nil, err
		}
		m, err := machine.New(file, settings)
		if err != nil {
			return nil, err
		}
		defer m.Close()
		r.Watch(m)

		player := replay.NewPlayer(file, calls.All(), m)
		err = player.Run(ctx, func(c *trace.Call) {
			if c.Op == trace.Exec {
				r.StartOver()
			}
		})
		return player.Outcome(err, calls.Process().Crash, tracker.ReportOptions{})
	}
}

func rangeFlag(calls *view.Range) textFlag {
	return textFlag{"FROM-TO", "", func(text string) error {
		from, to, isRange := strings.Cut(strings.ReplaceAll(text, ",", ""), "-")
		ends := [2]int{}
		for i, end := range []string{from, to} {
			n, err := strconv.Atoi(strings.TrimSpace(end))
			if !isRange || end != "" && (err != nil || n < max(1, ends[0])) {
				return errors.New("give a first and a last call, counted from 1, as in 5000-9000")
			}
			ends[i] = n
		}
		calls.First, calls.Last = ends[0], ends[1]
		return nil
	}}
}
