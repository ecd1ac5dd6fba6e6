package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz/homework"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

type homeworkFlags struct{ roster, secret, folder, grade, idColumn string }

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
