package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/serve"
)

const jobCommandName = "_job"

func (a *app) serveCommand() *cobra.Command {
	var config serve.Config
	cmd := &cobra.Command{
		Use:   "serve [FILE]",
		Short: "Edit, run and step through scripts in a browser",
		Long: `Serve the page of "heapsim view" with a script editor, the heap's settings and
the lessons, until interrupted. Only this computer can reach it.

A script given here is what the editor starts with; it is never written to.
Heap flags are what the page's settings start as.`,
		Example: `  heapsim serve
  heapsim serve --port 8000 --bits 64 list.star`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.interruptible(func(ctx context.Context, args []string) error { return a.serve(ctx, args, config) }),
	}
	cmd.Flags().IntVar(&config.Port, "port", 0, fmt.Sprintf("listen on this `PORT` (default: the first that is free from %d up)", serve.UsualPort))
	addMaxCallsFlag(cmd, &config.MaxCalls)
	addSettingFlags(cmd, &config.Page.Choices)
	addLimitFlags(cmd, &config.Limits)
	return cmd
}

func (a *app) serve(ctx context.Context, args []string, config serve.Config) error {
	if err := config.Page.Check(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	config.Child = func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, self, jobCommandName) }
	if len(args) > 0 {
		name, source, err := a.loadScript(args[0], config.Limits)
		if err != nil {
			return err
		}
		config.Page.File = &playground.File{Name: filepath.Base(name), Source: source}
	}
	server, err := serve.Listen(config)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Open %s in a browser. Ctrl+C stops the server.\n", server.URL())
	return server.Serve(ctx)
}

// jobCommand is what the server starts, for each script that is posted to it.
func (a *app) jobCommand() *cobra.Command {
	return &cobra.Command{
		Use:    jobCommandName,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return serve.RunJob(cmd.Context(), a.stdin, a.out) },
	}
}
