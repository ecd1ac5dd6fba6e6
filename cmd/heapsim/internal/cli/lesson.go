package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

func (a *app) lessonCommand() *cobra.Command {
	var source bool
	var chosen []machine.Choice
	cmd := &cobra.Command{
		Use:     "lesson [NAME]",
		Aliases: []string{"lessons"},
		Short:   "Learn how the allocator works, in short lessons",
		Long: `List the lessons, or run the one with this name or number. They are for someone
who knows C but no allocator. On a terminal a lesson pauses after each part.

With heap flags the calls and pictures are those of your heap, while the text
still describes the lesson's own.`,
		Example: `  heapsim lesson 1
  heapsim lesson realloc --dlmalloc 2.8.6
  heapsim lesson dv --source > mine.star`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && source {
				return errors.New("--source needs a lesson, as in `heapsim lesson dv --source`")
			}
			if len(args) == 0 {
				a.listLessons()
				return nil
			}
			l, found := lesson.Find(args[0])
			if !found {
				return fmt.Errorf("there is no lesson %q; `heapsim lesson` lists them", args[0])
			}
			if source {
				fmt.Fprint(a.out, l.Source)
				return nil
			}
			return a.teach(cmd.Context(), l, chosen)
		},
	}
	for _, l := range lesson.All() {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(l.Name, l.Title))
	}
	cmd.Flags().BoolVar(&source, "source", false, "print the lesson's script, to edit and run")
	addSettingFlags(cmd, &chosen, "dlmalloc", "bits", "align", "footers", "arena", "fit", "guard")
	return cmd
}

func (a *app) listLessons() {
	for _, l := range lesson.All() {
		fmt.Fprintf(a.out, "%2d  %s  %s\n", l.Number, a.style.Strong(style.Pad(l.Name, len("fragmentation"))), l.Title)
	}
	fmt.Fprintln(a.out, "\nEach builds on those before it. Start with: heapsim lesson 1")
}

// teach runs a lesson to its end, and then shows what it printed. Its findings
// are part of what it teaches, so only a failed expect counts against it.
func (a *app) teach(ctx context.Context, l lesson.Lesson, chosen []machine.Choice) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", a.style.Strong(fmt.Sprintf("Lesson %d: %s", l.Number, l.Title)))
	if len(chosen) > 0 {
		fmt.Fprint(&text, "The calls and pictures follow your flags. The text describes the lesson's own\nheap, so its numbers and outcomes may differ, and are not checked.\n\n")
	}
	interpreter, err := script.New(l.Name+".star", script.Config{Flags: chosen, Out: &text, Style: a.style})
	if err != nil {
		return err
	}
	defer interpreter.Close()
	if err := interpreter.Run(ctx, l.Source); err != nil {
		return err
	}
	outcome := interpreter.Finish()
	if len(chosen) > 0 && outcome.Stopped != nil {
		fmt.Fprintf(&text, "\nWith your flags the lesson ends here.\n")
	} else if len(chosen) == 0 && (len(outcome.Failures) > 0 || outcome.Stopped != nil) {
		report.Text{Style: a.style}.WriteFindings(&text, outcome)
		a.worsen(statusFindings)
	}
	a.lessonPager().Show(text.String())
	return nil
}

func (a *app) lessonPager() lesson.Pager {
	pager := lesson.Pager{Out: a.out, Style: a.style}
	if screen, ok := a.stdout.(*os.File); ok && style.IsTerminal(screen) && style.IsTerminal(a.stdin) {
		_, rows, _ := term.GetSize(int(screen.Fd()))
		pager.Keys, pager.Rows = a.stdin, cmp.Or(rows, 24)
	}
	return pager
}
