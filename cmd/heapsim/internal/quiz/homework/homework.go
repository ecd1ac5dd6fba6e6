// Package homework sets a class its own quiz for each student, and marks it.
//
// A student's quiz follows from the instructor's secret, the student's ID and
// the quiz's options, so nothing needs to be stored between the two.
package homework

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/files"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/quiz"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// KeyName is the file, beside the sheets, that has every answer.
const KeyName = "key.csv"

var (
	keyHeader = []string{"id", "exercise", "topic", "level", "answer", "calls"}
	keyKind   = files.NewKind("a key that heapsim wrote", "^"+strings.Join(keyHeader, ",")+"\r?\n")
	sheetKind = files.NewKind("a sheet that heapsim wrote", "^"+sheetMark)
)

const sheetMark = "<!-- heapsim quiz -->"

// Assignment is one piece of homework, for any student.
type Assignment struct {
	options quiz.Options
	key     []byte
}

// New returns the assignment that a secret and options make. The seed is not used.
func New(secret string, options quiz.Options) (*Assignment, error) {
	if strings.TrimSpace(secret) == "" {
		return nil, errors.New("homework needs --secret TEXT, which students must not be able to guess")
	}
	example, err := quiz.New(options)
	if err != nil {
		return nil, err
	}
	// A student can test guesses at the secret against their own sheet, so each is
	// made slow. The salt keeps two assignments with one secret unrelated.
	const rounds = 600_000
	key, err := pbkdf2.Key(sha256.New, secret, []byte("heapsim quiz: "+example.Outline()), rounds, sha256.Size)
	return &Assignment{options, key}, err
}

func (a *Assignment) quizFor(student Student) (*quiz.Quiz, error) {
	hash := hmac.New(sha256.New, a.key)
	hash.Write([]byte(student.canonical))
	options := a.options
	options.Source = rand.NewChaCha8([32]byte(hash.Sum(nil)))
	return quiz.New(options)
}

// Write makes a sheet for each student, and the key, in a folder.
func (a *Assignment) Write(ctx context.Context, students []Student, dir string) error {
	key := [][]string{keyHeader}
	var entries []files.Entry
	for _, student := range students {
		q, err := a.quizFor(student)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		for i, s := range q.Solutions() {
			key = append(key, []string{student.ID, strconv.Itoa(i + 1), s.Topic, strconv.Itoa(s.Level), s.Answer, strings.Join(s.Calls, "; ")})
		}
		var sheet strings.Builder
		fmt.Fprintf(&sheet, "%s\n# Heap exercises for %s\n\n", sheetMark, codeSpan(student.ID))
		q.WriteMarkdown(&sheet)
		entries = append(entries, files.Entry{Name: student.fileName(), Kind: sheetKind, Fill: func(w io.Writer) error {
			_, err := io.WriteString(w, sheet.String())
			return errors.Join(err, ctx.Err())
		}})
	}
	return files.WriteFolder(dir, append(entries, files.Entry{Name: KeyName, Kind: keyKind, Fill: func(w io.Writer) error { return writeTable(w, key) }}))
}

// codeSpan returns Markdown that shows text as it is.
func codeSpan(text string) string {
	if text = words.Printable(text); !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := strings.Repeat("`", strings.Count(text, "`")+1)
	return fence + " " + text + " " + fence
}

// ReadKey returns the students in a key that [Assignment.Write] made. It fails
// if another secret or other options made the key, since every mark would then
// be wrong.
func (a *Assignment) ReadKey(file string, r io.Reader) (students []Student, err error) {
	t, err := readTable(file, r)
	if err != nil {
		return nil, err
	}
	var solutions []quiz.Solution
	for _, r := range t.rows[1:] {
		if student, _ := newStudent(r.cell(0)); r.cell(1) == "1" {
			q, err := a.quizFor(student)
			if err != nil {
				return nil, err
			}
			students, solutions = append(students, student), q.Solutions()
		}
		if len(solutions) == 0 || r.cell(4) != solutions[0].Answer {
			return nil, t.errorAt(r, "this key was made with another --secret or other flags; give the same ones")
		}
		solutions = solutions[1:]
	}
	return students, nil
}
