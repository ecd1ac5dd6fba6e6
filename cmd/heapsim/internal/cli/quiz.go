package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

func (a *app) quizCommand() *cobra.Command {
	var options quiz.Options
	var chosen []machine.Choice
	var answers bool
	var class homeworkFlags
	cmd := &cobra.Command{
		Use:   "quiz",
		Short: "Practise on seeded exercises, or set and mark a class's homework",
		Long: `Practise working out what an allocator does: where a block goes, what its header
holds, what is coalesced. There are three levels, for dlmalloc and for each of
the textbook's allocators.

On a terminal each answer is marked, and a wrong one is explained. Otherwise a
sheet is printed. The same flags always give the same exercises.

With --roster, each student gets a sheet of their own, and the folder gets one
key. To mark their answers, give the same command with --grade and a CSV file
whose columns are id, 1, 2 and so on.`,
		Example: `  heapsim quiz
  heapsim quiz --allocator explicit --fit best
  heapsim quiz --seed 7 --topic bin,merge --level 2 --answers
  heapsim quiz --roster class.csv --secret "$SECRET" -o hw1
  heapsim quiz --roster class.csv --secret "$SECRET" -o hw1 --grade answers.csv`,
		Args: cobra.NoArgs,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Settings, err = machine.Resolve(chosen); err != nil {
			return err
		}
		options.HeapCall = script.HeapCall(append(chosen, machine.Choice{Name: "raw", Value: "true"}))
		switch {
		case !slices.ContainsFunc([]string{"roster", "secret", "output", "grade", "id-column"}, cmd.Flags().Changed):
			return a.quiz(options, answers)
		case cmd.Flags().Changed("seed") || answers:
			return errors.New("homework takes neither --seed nor --answers: its sheets follow from --secret, and its key is a file")
		}
		return a.interruptible(func(ctx context.Context, _ []string) error { return a.homework(ctx, options, class) })(cmd, args)
	}
	flags := cmd.Flags()
	flags.Uint64Var(&options.Seed, "seed", 1, "each `N` gives other exercises")
	flags.StringSliceVar(&options.Topics, "topic", nil, "`NAMES` among "+strings.Join(quiz.Topics(), ", ")+" (default: all that suit the allocator)")
	flags.IntVar(&options.Level, "level", 0, "`N` is 1, 2 or 3 (default: rising through all)")
	flags.IntVar(&options.Count, "count", 12, "make `N` exercises")
	flags.BoolVar(&answers, "answers", false, "print the sheet, and then its key")
	flags.StringVar(&class.roster, "roster", "", "make a sheet for each ID in this `FILE`, a list or a CSV table")
	flags.StringVar(&class.secret, "secret", "", "the sheets follow from this `TEXT`, which students must not guess")
	flags.StringVarP(&class.folder, "output", "o", "", "the `DIR` of the sheets and the key")
	flags.StringVar(&class.grade, "grade", "", "mark the answers in this CSV `FILE`, and print the marks")
	flags.StringVar(&class.idColumn, "id-column", "", "the `HEADING` of the IDs, if it is not a usual one")
	addSettingFlags(cmd, &chosen, "allocator", "bits", "align", "dlmalloc", "footers", "fit", "order", "tags", "coalesce", "grow")
	_ = cmd.RegisterFlagCompletionFunc("topic", cobra.FixedCompletions(quiz.Topics(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) quiz(options quiz.Options, answers bool) error {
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
