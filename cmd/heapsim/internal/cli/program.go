package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/cc"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/live"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
)

// A realProgram is one to run on the simulated heap, as the command line gave it.
type realProgram struct {
	name      string   // the first source, or the built program
	sources   []string // nil for a built program
	arguments []string
}

func addReachableFlag(cmd *cobra.Command, reachable *bool) {
	cmd.Flags().BoolVar(reachable, "reachable", false, "a program's still reachable blocks are findings too")
}

// programIn returns the program that a command's arguments name, or nil if they
// name scripts or traces.
func programIn(cmd *cobra.Command, args []string) (*realProgram, error) {
	dash := cmd.ArgsLenAtDash()
	files, arguments := args, []string(nil)
	if dash >= 0 {
		files, arguments = args[:max(dash, 1)], args[max(dash, 1):]
	}
	first := slices.IndexFunc(files, func(file string) bool { return cc.For(file) != "" })
	if first < 0 {
		if dash == 0 && isCommand(args[0]) || isBuilt(args[0]) {
			return &realProgram{name: args[0], arguments: args[1:]}, nil
		}
		return nil, nil
	}
	p := &realProgram{name: files[first], arguments: arguments}
	for _, file := range files {
		switch extension := filepath.Ext(file); {
		case cc.For(file) != "" || extension == ".o" || extension == ".a":
			p.sources = append(p.sources, file)
		case !slices.Contains([]string{".h", ".hh", ".hpp"}, extension):
			return nil, fmt.Errorf("%s: not a C or C++ file; a program's arguments follow --, as in `heapsim %s -- %[1]s`", file, p.name)
		}
	}
	return p, nil
}

// isCommand tells a program after "--" from a script whose name looks like a flag.
func isCommand(name string) bool {
	if name == "-" || filepath.Ext(name) == ".star" {
		return false
	}
	if _, err := exec.LookPath(name); err == nil {
		return true
	}
	info, err := os.Stat(name)
	return err != nil || info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || strings.HasPrefix(name, "./"))
}

func isBuilt(name string) bool {
	file, err := symbols.OpenELF(name)
	return err == nil && file.Close() == nil
}

// runLive builds a program if need be, and runs it. The config needs no program.
func (a *app) runLive(ctx context.Context, cmd *cobra.Command, p *realProgram, config live.Config) (*report.Outcome, error) {
	if err := preload.Supported(); err != nil {
		return nil, fmt.Errorf("%s: %w", p.name, err)
	}
	for _, flag := range []string{"max-steps", "max-depth", "max-memory", "max-script"} {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s is for scripts; a program takes --max-time, and --limit for its heap", flag)
		}
	}
	path, name := p.name, p.name
	if p.sources != nil {
		folder, err := os.MkdirTemp("", "heapsim-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		// The name has the whole path, so that the program can run itself.
		path = filepath.Join(folder, cmp.Or(strings.TrimSuffix(filepath.Base(p.name), filepath.Ext(p.name)), "program"))
		if err := a.build(ctx, p.sources, path); err != nil {
			return nil, err
		}
		name = path
	} else if isBuilt(path) && cmd.ArgsLenAtDash() != 0 && !strings.Contains(path, "/") {
		path = "./" + path
	}
	if limit, _ := cmd.Flags().GetDuration("max-time"); cmd.Flags().Changed("max-time") && limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the program ran for more than %v, the limit of --max-time", limit))
		defer cancel()
	}
	config.Path, config.Argv, config.Alias = path, append([]string{name}, p.arguments...), p.name
	config.Stdin, config.Stderr = a.stdin, a.stderr
	return live.Run(ctx, config)
}

func (a *app) build(ctx context.Context, sources []string, output string) error {
	for _, source := range sources {
		if _, err := os.Stat(source); err != nil {
			return fmt.Errorf("%s: %w", source, errors.Unwrap(err))
		}
	}
	// Once it is built, it is the program that decides what a signal means.
	return a.untilSignal(ctx, func(ctx context.Context) error { return cc.Build(ctx, a.stderr, output, sources, "-pthread", "-lm") })
}

// runProgram runs a program and reports on it. Standard output is the program's.
func (a *app) runProgram(cmd *cobra.Command, p *realProgram, flags runFlags) error {
	config := live.Config{Flags: flags.config.Flags, Reachable: flags.reachable, Program: preload.Program{Stdout: a.stdout}}
	narration := &usedWriter{Writer: a.stderr}
	printer := &explain.Printer{Out: narration, Style: style.For(a.stderr), Level: flags.config.Explain}
	var printed strings.Builder
	if flags.json {
		config.Stdout, printer.Out, printer.Style = &printed, &printed, style.Style{}
	}
	if printer.Level != explain.Off {
		config.Watch = live.Narrate(printer)
	}
	outcome, err := a.runLive(cmd.Context(), cmd, p, config)
	if err != nil {
		return a.skipInput(p.name, err, flags.json)
	}
	a.endAs(outcome)
	if flags.json {
		return report.WriteJSON(a.out, outcome, report.Member{Key: "output", Value: printed.String()})
	}
	if narration.used {
		fmt.Fprintln(a.stderr)
	}
	out := bufio.NewWriter(a.stderr)
	report.Text{Style: printer.Style, All: flags.all}.Write(out, outcome)
	return out.Flush()
}

// viewProgram writes the page of a program's first process.
func (a *app) viewProgram(cmd *cobra.Command, p *realProgram, flags *viewFlags) error {
	drive := func(ctx context.Context, r *view.Recorder) (*report.Outcome, error) {
		config := live.Config{Flags: flags.chosen, Reachable: flags.reachable, Program: preload.Program{Stdout: io.MultiWriter(r, a.stdout)}}
		if flags.output == "-" {
			config.Stdout = r
		}
		watched := false
		config.Watch = func(m *machine.Machine, _ *preload.Process) {
			if !watched {
				r.Watch(m)
			}
			watched = true
		}
		outcome, err := a.runLive(ctx, cmd, p, config)
		if err != nil {
			return nil, err
		} else if !watched {
			return nil, fmt.Errorf("%s: it ran no program of your own; to see an installed one, name it directly", p.name)
		}
		if ctx.Err() == nil {
			outcome.Program.WriteNotes(a.stderr)
			a.endAs(outcome)
		}
		return outcome, nil
	}
	return a.view(flags, func(use driverUse) error { return use(cmd.Context(), p.name, drive) })
}

// endAs sets the exit status for a program's run.
func (a *app) endAs(outcome *report.Outcome) {
	if outcome.Clean() {
		a.worsen(outcome.Program.Status)
	} else {
		a.worsen(statusFindings)
	}
}
