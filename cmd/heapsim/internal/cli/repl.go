package cli

import (
	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/repl"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

func (a *app) replCommand() *cobra.Command {
	config := script.Config{Explain: 1}
	cmd := &cobra.Command{
		Use:   "repl",
		Short: "Try calls at a prompt, with explanations and undo",
		Long: `Try calls at a prompt. Each is explained, and each mistake is shown as it is
made. Type "help" there for the functions, and for undo and save.

No error ends the session: input that fails is undone. On leaving comes the
report of "heapsim run", with its exit status.`,
		Example: `  heapsim repl
  heapsim repl --raw --bits 64
  echo 'malloc(24)' | heapsim repl`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.repl(config) },
	}
	addExplainFlag(cmd, &config.Explain)
	addSettingFlags(cmd, &config.Flags)
	addLimitFlags(cmd, &config.Limits)
	return cmd
}

func (a *app) repl(config script.Config) error {
	config.Out, config.Style = a.out, a.style
	in, typed := a.stdin, style.IsTerminal(a.stdin)
	if !typed {
		decoded, err := files.Open("-", a.stdin)
		if err != nil {
			return err
		}
		in = decoded
	}
	result, err := repl.Run(repl.Config{Config: config, In: in, Err: a.stderr, Edit: typed && style.IsTerminal(a.stdout)})
	if result.Findings {
		a.worsen(statusFindings)
	}
	if result.Errors && !typed { // a slip of the fingers is no bad input
		a.worsen(statusBadInput)
	}
	return err
}
