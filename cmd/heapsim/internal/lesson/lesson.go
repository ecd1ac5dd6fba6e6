// Package lesson is the built-in course: a row of scripts that teach how the
// allocator works, and that check what they say with expect.
//
// A lesson is an ordinary script. Its first line is a comment with its title,
// and its file is named for its place in the course: course/05-dv.star.
package lesson

import (
	"embed"
	"io/fs"
	"strconv"
	"strings"
)

//go:embed course/*.star
var course embed.FS

// Lesson is one script of the course.
type Lesson struct {
	Number int // from 1
	Name   string
	Title  string
	Source string
}

// All returns the lessons in order.
func All() []Lesson {
	files, _ := fs.ReadDir(course, "course") // embedded, so it cannot fail
	lessons := make([]Lesson, len(files))
	for i, file := range files {
		source, _ := fs.ReadFile(course, "course/"+file.Name())
		_, name, _ := strings.Cut(strings.TrimSuffix(file.Name(), ".star"), "-")
		title, _, _ := strings.Cut(strings.TrimPrefix(string(source), "# "), "\n")
		lessons[i] = Lesson{Number: i + 1, Name: name, Title: title, Source: string(source)}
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
