package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// runFlags are the flags of every command that runs a script and reports on it.
type runFlags struct {
	config    script.Config
	json, all bool
	reachable bool
}

func (f *runFlags) addTo(cmd *cobra.Command) {
	addExplainFlag(cmd, &f.config.Explain)
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object for each input")
	cmd.Flags().BoolVar(&f.all, "all", false, "show every finding, however many")
	addSettingFlags(cmd, &f.config.Flags)
	addLimitFlags(cmd, &f.config.Limits)
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run FILE... | run FILE.c [-- ARG...] | run -- PROGRAM [ARG...]",
		Short: "Run scripts or a C program, and report their mistakes",
		Long: `Run scripts, each on a fresh heap, and report findings and statistics.
A folder means every .star file in it; "-" is standard input.

On Linux, C or C++ files are built with cc -g and run on the simulated heap, and
so is a built program that follows "--". Its report goes to standard error, and
its defaults are --dlmalloc 2.8.6 --bits 64 --quarantine 16MiB.

The exit status is 1 for findings or a failed expect, and 2 for bad usage or
input. Otherwise it is 0, or the program's own.`,
		Example: `  heapsim run list.star
  heapsim run --explain --bits 64 --guard 0 list.star
  echo 'p = malloc(24); dump()' | heapsim run -
  heapsim run app.c -- input.txt
  heapsim run --explain -- ./app input.txt`,
		Args: atLeastOne("a script or a program"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if program, err := programIn(cmd, args); err != nil {
				return err
			} else if program != nil {
				return a.runProgram(cmd, program, flags)
			}
			return a.interruptible(func(ctx context.Context, args []string) error { return a.runScripts(ctx, args, flags) })(cmd, args)
		},

		DisableFlagsInUseLine: true,
	}
	flags.addTo(cmd)
	addReachableFlag(cmd, &flags.reachable)
	return cmd
}

func atLeastOne(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s; see `%[1]s --help`", cmd.CommandPath(), what)
		}
		return nil
	}
}

func (a *app) runScripts(ctx context.Context, args []string, flags runFlags) error {
	names, err := scriptsIn(args)
	if err != nil {
		return err
	}
	for i, name := range names {
		if len(names) > 1 && !flags.json {
			a.writeHeading(name, i == 0)
		}
		file, source, err := a.loadScript(name, flags.config.Limits)
		if err == nil {
			err = a.runScript(ctx, file, source, flags)
		} else {
			err = a.skipInput(name, err, flags.json)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// skipInput reports an input that cannot be run, so that the next can be.
func (a *app) skipInput(name string, cause error, asJSON bool) error {
	a.complain(cause)
	if !asJSON {
		return nil
	}
	return report.WriteJSON(a.out, &report.Outcome{File: name}, report.Member{Key: "error", Value: cause.Error()})
}

// writeHeading parts the reports of several inputs.
func (a *app) writeHeading(name string, first bool) {
	if !first {
		fmt.Fprintln(a.out)
	}
	fmt.Fprintln(a.out, a.style.Strong("== "+words.Printable(name)))
}

// scriptsIn replaces each folder among args with the scripts in and below it.
func scriptsIn(args []string) (names []string, err error) {
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			names = append(names, arg)
			continue
		}
		before := len(names)
		err := fs.WalkDir(os.DirFS(arg), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.HasSuffix(path, ".star") && !strings.HasPrefix(entry.Name(), ".") {
				names = append(names, filepath.Join(arg, path))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
		if len(names) == before {
			return nil, fmt.Errorf("%s: no .star files in this folder", arg)
		}
	}
	return names, nil
}

// loadScript returns what to call a script, and its text.
func (a *app) loadScript(name string, limits script.Limits) (file, source string, err error) {
	input, err := files.Open(name, a.stdin)
	if err != nil {
		return "", "", err
	}
	defer input.Close()
	source, err = script.Load(input.Name, input, limits)
	return input.Name, source, err
}

// runScript runs one script and reports on it. A fault in the script is
// reported too; the error is for what should end the whole command.
func (a *app) runScript(ctx context.Context, file, source string, flags runFlags) (err error) {
	var printed strings.Builder
	shown := &usedWriter{Writer: a.out}
	config := flags.config
	config.Out, config.Style = shown, a.style
	if flags.json {
		config.Out, config.Style, config.Verbatim = &printed, style.Style{}, true
	}
	outcome, fault := script.Run(ctx, file, source, config)
	if outcome == nil {
		return fault
	}
	if !outcome.Clean() {
		a.worsen(statusFindings)
	}
	text := report.Text{Style: a.style, All: flags.all}
	if shown.used && (fault == nil || !outcome.Clean()) {
		fmt.Fprintln(a.out)
	}
	switch {
	case flags.json && fault != nil:
		err = report.WriteJSON(a.out, outcome, report.Member{Key: "output", Value: printed.String()}, report.Member{Key: "error", Value: fault.Error()})
	case flags.json:
		err = report.WriteJSON(a.out, outcome, report.Member{Key: "output", Value: printed.String()})
	case fault != nil:
		text.WriteFindings(a.out, outcome)
	default:
		text.Write(a.out, outcome)
	}
	if errors.Is(fault, context.Canceled) {
		return fault
	} else if fault != nil {
		a.complain(fault)
	}
	return err
}

// usedWriter notes whether anything was written.
type usedWriter struct {
	io.Writer
	used bool
}

func (w *usedWriter) Write(text []byte) (int, error) {
	w.used = true
	return w.Writer.Write(text)
}
