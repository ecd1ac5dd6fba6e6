// Package playground is the viewer's page with an editor and the lessons, and
// the running of the scripts that are typed there.
//
// The page sends a [Request] and gets a recording. Under "heapsim serve" a
// child process answers it; in what "heapsim site" writes, the same code does
// as WebAssembly.
package playground

import (
	"io"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/lesson"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/view"
)

const example = `# Change this, then press Run.
a = malloc(20)
b = malloc(300)
c = malloc(20)
strcpy(a, "hello")

free(b)         # leaves a hole
d = malloc(40)  # is cut from it
free(a)
free(d)         # merges both ways
free(c)
`

// Page says how a playground starts.
type Page struct {
	// Worker is the URL of the script that answers requests. With none, the
	// page posts them to "run".
	Worker string `json:"worker,omitempty"`
	// File, if set, is what the editor opens.
	File    *File            `json:"file,omitempty"`
	Choices []machine.Choice `json:"-"` // what the settings start as
}

// File is a script and its name.
type File struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// pageData is all that the page is given. web/types.js has the same types.
type pageData struct {
	Page
	Example  string          `json:"example"`
	Lessons  []lesson.Lesson `json:"lessons"`
	Settings []setting       `json:"settings"`
}

// Check returns an error if the choices would have every script refused.
func (p Page) Check() error {
	in, err := script.New("", script.Config{Flags: p.Choices, Out: io.Discard})
	if err != nil {
		return err
	}
	return in.Close()
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	return view.WritePlayground(w, pageData{p, example, lesson.All(), form(p.Choices)})
}
