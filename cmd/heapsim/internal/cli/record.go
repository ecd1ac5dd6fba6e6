package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/preload"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/record"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

func (a *app) recordCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "record -o FILE -- PROGRAM [ARG...]",
		Short: "Run a real Linux program, and write its trace",
		Long: `Run a Linux program as it is, and write every call that it makes to the
allocator to a trace for "heapsim replay". Build the program with -g to get
files and lines. The first recording needs a C compiler, cc.

The program runs on its own allocator, and a trace holds calls only. To find
overruns, or which blocks are lost, use "heapsim run -- PROGRAM".

The exit status is the program's own, or 2 if it cannot be recorded.`,
		Example: `  heapsim record -o app.trace.gz -- ./app input.txt
  heapsim replay app.trace.gz`,
		Args: atLeastOne("a program"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.record(cmd.Context(), output, args) },

		DisableFlagsInUseLine: true,
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the trace to `FILE`, packed and gzipped if the name ends in .gz")
	cmd.Flags().SetInterspersed(false) // what follows the program's name is the program's
	return cmd
}

func (a *app) record(ctx context.Context, output string, argv []string) error {
	if output == "" {
		return errors.New("heapsim record needs a file for the trace: heapsim record -o FILE -- PROGRAM")
	}
	// Not a.interruptible: a signal is passed on to the program, and the trace is still written.
	result, err := record.Run(ctx, output, preload.Program{Path: argv[0], Argv: argv, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr})
	if err != nil {
		return err
	}
	a.worsen(result.Status)

	if output == "-" {
		output = "<stdout>"
	}
	// Standard output is the program's.
	summary := fmt.Sprintf("heapsim: recorded %s by %s in %s (%s)",
		words.Count(result.CallCount, "call"), words.Count(result.ProcessCount, "process"), output, result.Ending)
	fmt.Fprintln(a.stderr, words.Printable(summary))
	for _, note := range result.Notes {
		fmt.Fprintln(a.stderr, "heapsim:", note)
	}
	return nil
}
