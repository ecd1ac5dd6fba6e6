// Package report writes the outcome of a script or a trace, as text or JSON.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// Outcome is how one input ended.
type Outcome struct {
	File     string
	Report   *tracker.Report
	Raw      bool
	Failures []Failure // of expect
	Stopped  *Failure  // why the run ended early, if it did
	Program  *Program  // nil unless the input is a real program
	// FindingMembers are further keys for each finding's JSON object.
	FindingMembers []Member
	// Source returns a line of a file; nil reads it from disk.
	Source func(file string, line int) string
}

// Failure is a message about a place.
type Failure struct {
	Message string
	At      tracker.Site
}

// Clean reports whether the exit status should be 0.
func (o *Outcome) Clean() bool { return o.Report.Clean() && len(o.Failures) == 0 && o.Stopped == nil }

// Text is how to write an outcome for people.
type Text struct {
	Style style.Style
	All   bool // every finding, not just what fits a screen
}

const failuresShown = 20

// Write writes the findings, the statistics and the verdict.
func (t Text) Write(w io.Writer, o *Outcome) {
	t.WriteFindings(w, o)
	fmt.Fprint(w, o.Report.Stats)
	if o.Program != nil {
		o.Program.write(w, o)
	}
	fmt.Fprintln(w, t.Verdict(o))
}

// WriteFindings writes all that went wrong, each with a blank line after it.
func (t Text) WriteFindings(w io.Writer, o *Outcome) {
	options := tracker.TextOptions{All: t.All, AllHint: "--all", Source: o.Source, Emphasize: t.Style.Bad}
	o.Report.WriteFindings(w, options)
	for i, failure := range o.Failures {
		if i == failuresShown && !t.All {
			fmt.Fprintf(w, "... and %s (--all shows all)\n\n", words.Count(len(o.Failures)-i, "more failed expect"))
			break
		}
		options.WriteEntry(w, "expect failed", failure.Message, failure.At)
	}
	if o.Stopped != nil {
		options.WriteEntry(w, "stopped", o.Stopped.Message, o.Stopped.At)
	}
}

// Verdict is the last line of a report.
func (t Text) Verdict(o *Outcome) string {
	var parts []string
	if o.Clean() || !o.Report.Clean() {
		parts = append(parts, o.Report.Verdict())
	}
	if len(o.Failures) > 0 {
		parts = append(parts, words.Count(len(o.Failures), "failed expect"))
	}
	if o.Stopped != nil {
		parts = append(parts, "stopped early, so leaks were not looked for")
	}
	verdict := strings.Join(parts, "; ")
	switch {
	case !o.Clean():
		return t.Style.Bad(verdict)
	case o.Raw:
		verdict += ", but a raw heap checks very little"
	case o.Program != nil:
		verdict += o.Program.blindSpots()
	}
	return t.Style.Good(verdict)
}
