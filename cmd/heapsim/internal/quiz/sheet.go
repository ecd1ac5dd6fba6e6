package quiz

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/tracker"
)

// WriteSheet writes the rules and the exercises.
func (q *Quiz) WriteSheet(w io.Writer, st style.Style) {
	q.writeHeading(w, st)
	fmt.Fprintln(w)
	q.writeRules(w, q.highestLevel())
	for i, e := range q.exercises {
		e.write(w, st, fmt.Sprint(i+1))
	}
}

// WriteMarkdown is WriteSheet without the seed, and with room for the answers.
func (q *Quiz) WriteMarkdown(w io.Writer) {
	const fence = "```"
	fmt.Fprintf(w, "%s\nStart a hexadecimal answer with 0x.\n\n## Rules\n\n%stext\n", q.preface("."), fence)
	q.writeRules(w, q.highestLevel())
	fmt.Fprintln(w, fence)
	for i, e := range q.exercises {
		fmt.Fprintf(w, "\n## %d. %s (level %d)\n\n%stext\n", i+1, e.topic.title, e.level, fence)
		e.writeHeapAndCalls(w, style.Style{})
		fmt.Fprintf(w, "%s\n\n%s\n\n**Answer %d:**\n", fence, e.question, i+1)
	}
}

// WriteKey writes the answers, each with its explanation and the script that shows it.
func (q *Quiz) WriteKey(w io.Writer, st style.Style) {
	fmt.Fprintf(w, "\n%s\n", st.Strong(fmt.Sprint("Answers, seed ", q.options.Seed)))
	for i, solution := range q.Solutions() {
		fmt.Fprintf(w, "\n%s\n", st.Strong(fmt.Sprintf("%d. %s", i+1, solution.Answer)))
		q.exercises[i].explain(w, st)
		fmt.Fprintln(w, "To rebuild it, give these lines to heapsim repl:")
		fmt.Fprintln(w, strings.Join(tracker.Fold("  ", "  ", "; ", solution.Calls, style.Width), "\n"))
	}
}

func (q *Quiz) highestLevel() int { return q.exercises[len(q.exercises)-1].level }

// writeRules writes all that it takes to solve exercises up to a level.
func (q *Quiz) writeRules(w io.Writer, level int) {
	for _, r := range q.rules {
		if r.level <= level {
			fmt.Fprintln(w, r.text)
		}
	}
}

func (q *Quiz) writeHeading(w io.Writer, st style.Style) {
	fmt.Fprintf(w, "%s\n%s\n", st.Strong(fmt.Sprint("heapsim quiz, seed ", q.options.Seed)), q.preface(""))
}

// preface describes the heaps. The settings end with fullStop.
func (q *Quiz) preface(fullStop string) string {
	settings := strings.Join(style.Wrap("", "", q.allocator+", no guard bytes"+fullStop), "\n")
	return fmt.Sprintf("%s\nEach exercise has a heap of its own. Sizes are those of whole %ss.", settings, q.noun)
}

func (e exercise) write(w io.Writer, st style.Style, number string) {
	fmt.Fprintf(w, "\n%s (level %d)\n\n", st.Strong(number+". "+e.topic.title), e.level)
	e.writeHeapAndCalls(w, st)
	fmt.Fprintf(w, "\n%s\n", e.question)
}

func (e exercise) writeHeapAndCalls(w io.Writer, st style.Style) {
	e.picture.write(w)
	fmt.Fprintln(w)
	for _, call := range e.calls {
		fmt.Fprintln(w, "   ", st.Strong(call.Heading))
	}
}

func (e exercise) explain(w io.Writer, st style.Style) {
	printer := explain.Printer{Out: w, Style: st, Level: explain.Decisions}
	if slices.Contains([]string{"head", "header", "footer"}, e.topic.names[0]) {
		printer.Level = explain.EachWord
	}
	for _, call := range e.calls {
		printer.Print(call)
	}
}
