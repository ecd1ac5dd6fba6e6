package lesson

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// A script has one heap, and runs no program. For more than that, a built-in
// lesson lists a file and shows a command with its output, all indented by two:
//
//	// list.c
//	int main(void) { ... }
//
//	$ heapsim list.c
//	leak: ...
//
// So it reads the same in a browser. The tests run every such command.
var (
	listing = regexp.MustCompile(`(?m)^  (?://|#) (\w+\.(?:c|star))\n(?:\n*  [^$\n].*\n)*`)
	session = regexp.MustCompile(`(?m)^  \$ (.*)\n((?:\n*  [^$\n].*\n)*)`)
	indent  = regexp.MustCompile(`(?m)^  `)
)

// An Example is a command that a lesson shows. In its output, a line of "..."
// stands for any number of lines.
type Example struct{ Command, Output string }

// Examples returns the commands in a lesson's text.
func Examples(text string) (examples []Example) {
	for _, match := range session.FindAllStringSubmatch(text, -1) {
		examples = append(examples, Example{match[1], indent.ReplaceAllString(match[2], "")})
	}
	return examples
}

// SaveListings writes the files that a lesson's text lists into dir.
func SaveListings(text, dir string) (err error) {
	for _, match := range listing.FindAllStringSubmatch(text, -1) {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, match[1]), []byte(indent.ReplaceAllString(match[0], "")), 0o600))
	}
	return err
}

// RunPrograms replaces the output of each heapsim command that names a C file
// with what it prints on this machine. If one cannot run, the text says why, and
// keeps the output that it has. A user's own lesson is left alone: like any
// script, it must not be able to start a program.
func (l Lesson) RunPrograms(text string, heapsim func(dir string, args []string) (string, error)) string {
	return session.ReplaceAllStringFunc(text, func(saved string) string {
		command, output, _ := strings.Cut(saved, "\n")
		args, isOurs := strings.CutPrefix(command, "  $ heapsim ")
		if l.Number == 0 || !isOurs || !strings.HasSuffix(args, ".c") {
			return saved
		}
		fresh, err := runBesideListings(text, func(dir string) (string, error) { return heapsim(dir, strings.Fields(args)) })
		if err != nil {
			why := "The file cannot be run here: " + strings.Join(strings.Fields(err.Error()), " ")
			return strings.Join(style.Wrap("", "", why), "\n") + "\nOn Linux, with a C compiler, it gives:\n\n" + command + "\n" + output
		}
		return command + "\n" + nonEmptyLine.ReplaceAllString(fresh, "  $0")
	})
}

var nonEmptyLine = regexp.MustCompile(`(?m)^.+`)

func runBesideListings(text string, run func(dir string) (string, error)) (string, error) {
	dir, err := os.MkdirTemp("", "heapsim-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := SaveListings(text, dir); err != nil {
		return "", err
	}
	return run(dir)
}
