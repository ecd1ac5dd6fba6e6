package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz/homework"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

type homeworkFlags struct{ roster, secret, folder, grade, idColumn string }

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

func (a *app) homework(ctx context.Context, options quiz.Options, flags homeworkFlags) error {
	if flags.grade == "" && (flags.roster == "" || flags.folder == "") {
		return errors.New("homework needs --roster FILE and -o DIR to make sheets, or --grade FILE to mark them")
	}
	assignment, err := homework.New(flags.secret, options)
	if err != nil {
		return err
	}
	var students []homework.Student
	var notes []error
	if flags.roster != "" {
		err = a.readFile(flags.roster, func(file string, r io.Reader) (err error) {
			students, notes, err = homework.ReadRoster(file, r, flags.idColumn)
			return err
		})
	}
	if err != nil {
		return err
	} else if flags.grade != "" {
		return a.grade(ctx, assignment, students, flags)
	}

	if err := assignment.Write(ctx, students, flags.folder); err != nil {
		return err
	}
	if len(flags.secret) < 12 {
		notes = append(notes, errors.New("a student could find so short a secret by trying; use a dozen random characters or more"))
	}
	a.printNotes(notes)
	fmt.Fprintln(a.out, words.Printable(fmt.Sprintf("Wrote %s to %s. Do not hand out %s, which has all the answers.",
		words.Count(len(students), "sheet"), flags.folder, filepath.Join(flags.folder, homework.KeyName))))
	return nil
}

func (a *app) grade(ctx context.Context, assignment *homework.Assignment, students []homework.Student, flags homeworkFlags) (err error) {
	if flags.folder != "" {
		err = a.readFile(filepath.Join(flags.folder, homework.KeyName), func(file string, r io.Reader) error {
			inKey, err := assignment.ReadKey(file, r)
			if students == nil {
				students = inKey
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	return a.readFile(flags.grade, func(file string, r io.Reader) error {
		marks, err := assignment.Grade(ctx, file, r, students, flags.idColumn)
		if err != nil {
			return err
		}
		if flags.folder == "" && marks.MostlyWrong() {
			marks.Notes = append(marks.Notes, errors.New("few answers are right; add -o DIR to check the secret and the flags against the key"))
		}
		a.printNotes(marks.Notes)
		for _, unread := range marks.Unread {
			a.complain(unread)
		}
		return marks.Write(a.out)
	})
}

func (a *app) readFile(name string, read func(file string, r io.Reader) error) error {
	input, err := files.Open(name, a.stdin)
	if err != nil {
		return err
	}
	defer input.Close()
	return read(input.Name, input)
}

func (a *app) printNotes(notes []error) {
	for _, note := range notes {
		fmt.Fprintln(a.stderr, "note:", note)
	}
}
