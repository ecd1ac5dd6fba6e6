package lesson

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// A Reading is what a lesson printed, under its title.
type Reading struct {
	Text string
	// Failed says that an expect did not hold, or that the run was stopped. Text
	// then ends with the report. Findings are no failure: a lesson may teach them.
	Failed bool
}

// Run runs the lesson to its end. It refuses flags that change what the lesson
// prints, since its text would then be false, unless it is written for them.
func (l Lesson) Run(ctx context.Context, flags []machine.Choice, s style.Style) (Reading, error) {
	reading, err := l.run(ctx, flags, s)
	if len(flags) == 0 || errors.Is(err, context.Canceled) {
		return reading, err
	}
	for _, variant := range append([][]machine.Choice{nil}, l.Variants()...) {
		intended, itsErr := l.run(ctx, variant, s)
		if itsErr != nil || err == nil && reading == intended {
			return intended, itsErr
		}
	}
	return Reading{}, l.refusal(flags, err)
}

func (l Lesson) run(ctx context.Context, flags []machine.Choice, s style.Style) (Reading, error) {
	var printed strings.Builder
	outcome, err := script.Run(ctx, l.File, l.Source, script.Config{Flags: flags, Out: &printed, Style: s, Unnumbered: true})
	if err != nil {
		return Reading{}, err
	}
	title := l.Title
	if l.Number > 0 {
		title = fmt.Sprintf("Lesson %d: %s", l.Number, l.Title)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n%s", s.Strong(title), l.withSources(printed.String(), outcome.Source))
	failed := len(outcome.Failures) > 0 || outcome.Stopped != nil
	if failed {
		text.WriteString("\n")
		outcome.Report = new(tracker.Report) // its findings may be the lesson's point, and would bury the failure
		report.Text{Style: s}.WriteFindings(&text, outcome)
	}
	return Reading{text.String(), failed}, nil
}

// withSources follows each paragraph with those of the lesson's lines that it
// mentions by number, as a finding does. The reader cannot see the source.
func (l Lesson) withSources(printed string, sourceLine func(file string, line int) string) string {
	const longest = 60
	mention := regexp.MustCompile(`(?:` + regexp.QuoteMeta(words.Printable(l.File)) + `:|lay\s+here\s+until\s+line\s+)(\d+)`)
	var text strings.Builder
	for _, paragraph := range strings.SplitAfter(printed, "\n\n") {
		body, notes := strings.TrimRight(paragraph, "\n"), ""
		for _, match := range mention.FindAllStringSubmatch(body, -1) {
			number, _ := strconv.Atoi(match[1])
			source := words.Printable(strings.TrimSpace(sourceLine(l.File, number)))
			note := fmt.Sprintf("\n  (line %d is %s)", number, style.Clip(source, longest))
			if !strings.Contains(body, source) && !strings.Contains(notes, note) {
				notes += note
			}
		}
		text.WriteString(body + notes + paragraph[len(body):])
	}
	return text.String()
}
