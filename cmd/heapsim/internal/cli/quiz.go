package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

func (a *app) quizCommand() *cobra.Command {
	var options quiz.Options
	var chosen []machine.Choice
	var answers bool
	cmd := &cobra.Command{
		Use:   "quiz",
		Short: "Practise on seeded exercises, or print a sheet of them",
		Long: `Practise working out what the allocator does: which address, which bin, what
head word, what merges. Level 1 has small bins and top, level 2 adds dv, and
level 3 adds tree bins and realloc.

On a terminal each answer is marked, and a wrong one is explained. Otherwise a
sheet is printed. The same flags always give the same exercises.`,
		Example: `  heapsim quiz
  heapsim quiz --seed 7 --topic bin,merge --level 2
  heapsim quiz --seed 7 > sheet.txt
  heapsim quiz --seed 7 --answers > key.txt`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.quiz(options, chosen, answers) },
	}
	flags := cmd.Flags()
	flags.Uint64Var(&options.Seed, "seed", 1, "each `N` gives other exercises")
	flags.StringSliceVar(&options.Topics, "topic", nil, "`NAMES` among "+strings.Join(quiz.Topics(), ", ")+" (default all)")
	flags.IntVar(&options.Level, "level", 0, "`N` is 1, 2 or 3 (default: rising through all)")
	flags.IntVar(&options.Count, "count", 12, "make `N` exercises")
	flags.BoolVar(&answers, "answers", false, "print the sheet, and then its key")
	addSettingFlags(cmd, &chosen, "dlmalloc", "bits", "align", "footers")
	_ = cmd.RegisterFlagCompletionFunc("topic", cobra.FixedCompletions(quiz.Topics(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) quiz(options quiz.Options, chosen []machine.Choice, answers bool) error {
	settings, err := machine.Resolve(chosen)
	if err != nil {
		return err
	}
	options.Heap = settings.Heap
	q, err := quiz.New(options)
	if err != nil {
		return err
	}
	if !answers && style.IsTerminal(a.stdin) && style.IsTerminal(a.stdout) {
		return q.Ask(a.stdin, a.out, a.style)
	}
	q.WriteSheet(a.out, a.style)
	if answers {
		q.WriteKey(a.out, a.style)
	}
	return nil
}
