// Package lesson is the built-in course: a row of scripts that teach how
// allocators work, and that check what they say with expect.
//
// A lesson is an ordinary script. Its first line is a comment with its title,
// and its file is named for its place in the course: course/21-dv.star. In what
// it prints, a line that starts with "## " begins a part, and one that starts
// with "?? " a question, whose answer is held back.
package lesson

import (
	"cmp"
	"embed"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

//go:embed course/*.star
var course embed.FS

// sections has the title of each, by the lesson that opens it.
var sections = map[string]string{
	"headers":  "The textbook's allocators",
	"chunks":   "dlmalloc",
	"mistakes": "Mistakes, and real programs",
	"dv":       "Advanced",
}

// Lesson is one script of the course, or a user's own.
type Lesson struct {
	Number  int    `json:"number"` // from 1; 0 for a user's own
	Name    string `json:"name"`
	Section string `json:"section"`
	Title   string `json:"title"`
	File    string `json:"-"`
	Source  string `json:"source"`
}

// New returns the lesson that a file holds. With no title, it has the file's name.
func New(file, source string) Lesson {
	first, _, _ := strings.Cut(source, "\n")
	title, isComment := strings.CutPrefix(strings.TrimSpace(first), "#")
	if title = strings.TrimSpace(title); !isComment || title == "" || strings.HasPrefix(title, "!") {
		title = filepath.Base(file)
	}
	return Lesson{Name: file, Title: words.Printable(title), File: file, Source: source}
}

// All returns the lessons in order.
func All() []Lesson {
	files, _ := fs.ReadDir(course, "course") // embedded, so it cannot fail
	lessons := make([]Lesson, len(files))
	section := ""
	for i, file := range files {
		source, _ := fs.ReadFile(course, "course/"+file.Name())
		_, unnumbered, _ := strings.Cut(file.Name(), "-")
		l := New(unnumbered, string(source))
		l.Number, l.Name = i+1, strings.TrimSuffix(unnumbered, ".star")
		section = cmp.Or(sections[l.Name], section)
		l.Section = section
		lessons[i] = l
	}
	return lessons
}

// Find returns the lesson with this name or number.
func Find(nameOrNumber string) (Lesson, bool) {
	number, _ := strconv.Atoi(nameOrNumber)
	for _, l := range All() {
		if l.Number == number || strings.EqualFold(l.Name, nameOrNumber) {
			return l, true
		}
	}
	return Lesson{}, false
}
