package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

func (a *app) lessonCommand() *cobra.Command {
	var source bool
	var chosen []machine.Choice
	cmd := &cobra.Command{
		Use:     "lesson [NAME | FILE]",
		Aliases: []string{"lessons"},
		Short:   "Learn how allocators work, in short lessons",
		Long: `List the lessons, or run the one with this name or number, or a file of your
own. They lead someone who knows C from the textbook's simplest allocator to
dlmalloc. On a terminal a lesson pauses after each part, and before each answer.

Heap flags that would make a lesson's text false are refused.`,
		Example: `  heapsim lesson 1
  heapsim lesson realloc --dlmalloc 2.8.6
  heapsim lesson fits --source > mine.star
  heapsim lesson ./mine.star`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.interruptible(func(ctx context.Context, args []string) error {
			if len(args) == 0 && source {
				return errors.New("--source needs a lesson, as in `heapsim lesson fits --source`")
			}
			if len(args) == 0 {
				a.listLessons()
				return nil
			}
			l, err := a.findLesson(args[0])
			if err != nil {
				return err
			}
			if source {
				fmt.Fprint(a.out, l.Source)
				return nil
			}
			return a.teach(ctx, l, chosen)
		}),
	}
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, l := range lesson.All() {
			names = append(names, cobra.CompletionWithDesc(l.Name, l.Title))
		}
		return names, cobra.ShellCompDirectiveDefault
	}
	cmd.Flags().BoolVar(&source, "source", false, "print the lesson's script, to edit and run")
	addSettingFlags(cmd, &chosen, heapSettings...)
	return cmd
}

func (a *app) listLessons() {
	section := ""
	for _, l := range lesson.All() {
		if l.Section != section {
			section = l.Section
			fmt.Fprintln(a.out, a.style.Strong(section))
		}
		fmt.Fprintf(a.out, "%4d  %s  %s\n", l.Number, style.Pad(l.Name, len("fragmentation")), l.Title)
	}
	fmt.Fprintln(a.out, "\nEach builds on those before it. Start with: heapsim lesson 1")
}

// findLesson takes a name that is none of the course's for a file's.
func (a *app) findLesson(name string) (lesson.Lesson, error) {
	if l, found := lesson.Find(name); found {
		return l, nil
	}
	if _, err := os.Stat(name); err != nil && name != "-" && filepath.Ext(name) == "" && filepath.Base(name) == name {
		return lesson.Lesson{}, fmt.Errorf("there is no lesson %q; `heapsim lesson` lists them", name)
	}
	file, source, err := a.loadScript(name, script.DefaultLimits)
	return lesson.New(file, source), err
}

// teach runs a lesson to its end, and then shows what it printed.
func (a *app) teach(ctx context.Context, l lesson.Lesson, chosen []machine.Choice) error {
	reading, err := l.Run(ctx, chosen, a.style)
	if err != nil {
		return err
	}
	if reading.Failed {
		a.worsen(statusFindings)
	}
	text := l.RunPrograms(reading.Text, func(dir string, args []string) (string, error) { return runSelf(ctx, dir, args) })
	if err := ctx.Err(); err != nil {
		return err
	}
	if !style.IsTerminal(a.stdout) || !style.IsTerminal(a.stdin) || os.Getenv("TERM") == "dumb" {
		lesson.Write(a.out, text, a.style)
		return nil
	}
	return a.page(ctx, text)
}

// runSelf returns what heapsim prints in dir. Findings are no error.
func runSelf(ctx context.Context, dir string, args []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != statusFindings {
		return "", errors.New(cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return string(output), nil
}

// page needs both standard input and output to be terminals.
func (a *app) page(ctx context.Context, text string) error {
	descriptor := func(stream any) int { return int(stream.(*os.File).Fd()) }
	state, err := term.MakeRaw(descriptor(a.stdin))
	if err != nil {
		return err
	}
	size := func() (int, int) {
		columns, rows, _ := term.GetSize(descriptor(a.stdout))
		return cmp.Or(max(columns, 0), style.Columns), cmp.Or(max(rows, 0), 24)
	}
	lesson.Pager{Keys: a.stdin, Out: a.out, Style: a.style, Size: size}.Show(ctx, text)
	return cmp.Or(term.Restore(descriptor(a.stdin), state), ctx.Err())
}
