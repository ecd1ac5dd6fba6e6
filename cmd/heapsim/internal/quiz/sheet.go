package quiz

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// WriteSheet writes the rules and the exercises.
func (q *Quiz) WriteSheet(w io.Writer, st style.Style) {
	q.writeHeading(w, st)
	fmt.Fprintln(w)
	writeRules(w, q.options.Heap, q.exercises[len(q.exercises)-1].level)
	for i, e := range q.exercises {
		e.write(w, st, fmt.Sprint(i+1))
	}
}

// WriteKey writes the answers, each with its explanation.
func (q *Quiz) WriteKey(w io.Writer, st style.Style) {
	fmt.Fprintf(w, "\n%s\n", st.Strong(fmt.Sprint("Answers, seed ", q.options.Seed)))
	for i, e := range q.exercises {
		fmt.Fprintf(w, "\n%s\n", st.Strong(fmt.Sprintf("%d. %s", i+1, e.answer.text)))
		e.explain(w, st)
	}
}

// Ask puts the exercises one at a time, and marks the replies.
func (q *Quiz) Ask(in io.Reader, w io.Writer, st style.Style) error {
	q.writeHeading(w, st)
	fmt.Fprintln(w, "Instead of an answer you may type rules, skip or quit.")
	replies := bufio.NewScanner(in)
	asked, right, level := 0, 0, 0
	for i, e := range q.exercises {
		rules := func() {
			fmt.Fprintln(w)
			writeRules(w, q.options.Heap, e.level)
		}
		if e.level > level {
			level = e.level
			rules()
			fmt.Fprintln(w, "\nScroll up for all the rules, or type rules to see them again.")
		}
		e.write(w, st, fmt.Sprintf("%d of %d", i+1, len(q.exercises)))
		correct, answered := e.hear(replies, w, rules)
		if !answered {
			break
		}
		if asked++; correct {
			right++
			fmt.Fprintln(w, st.Good("Right:"), e.answer.text)
			continue
		}
		fmt.Fprintf(w, "%s %s.\n\n", st.Bad("The answer is"), e.answer.text)
		e.explain(w, st)
		if i+1 < len(q.exercises) { // or the next picture would push the explanation off the screen
			fmt.Fprint(w, "\nPress Enter to go on. ")
			if !replies.Scan() || quits(replies.Text()) {
				break
			}
		}
	}
	fmt.Fprintf(w, "\n%s For other exercises, try --seed %d.\n", st.Strong(fmt.Sprintf("%d of %d right.", right, asked)), q.options.Seed+1)
	return replies.Err()
}

// hear prompts until it has a reply that can be marked, or the student leaves.
func (e exercise) hear(replies *bufio.Scanner, w io.Writer, rules func()) (correct, answered bool) {
	for fmt.Fprint(w, "> "); replies.Scan() && !quits(replies.Text()); fmt.Fprint(w, "> ") {
		switch reply := strings.ToLower(strings.Trim(replies.Text(), " \t.")); reply {
		case "":
		case "skip":
			return false, true
		case "rules", "help", "?":
			rules()
		default:
			correct, err := e.answer.matches(reply)
			if err == nil {
				return correct, true
			}
			fmt.Fprintf(w, "Type %v.\n", err)
		}
	}
	return false, false
}

func quits(reply string) bool {
	reply = strings.ToLower(strings.TrimSpace(reply))
	return reply == "quit" || reply == "q" || reply == "exit"
}

func (q *Quiz) writeHeading(w io.Writer, st style.Style) {
	h, footers := q.options.Heap, ""
	if h.Footers {
		footers = ", footers"
	}
	fmt.Fprintln(w, st.Strong(fmt.Sprint("heapsim quiz, seed ", q.options.Seed)))
	fmt.Fprintf(w, "dlmalloc %s, %d bits, alignment %d%s, no guard bytes\n", h.Version, h.Bits, h.Align, footers)
	fmt.Fprintln(w, "Each exercise has a heap of its own. Sizes are those of whole chunks.")
}

func (e exercise) write(w io.Writer, st style.Style, number string) {
	fmt.Fprintf(w, "\n%s (level %d)\n\n", st.Strong(number+". "+e.topic.title), e.level)
	e.picture.write(w)
	fmt.Fprintln(w)
	for _, call := range e.calls {
		fmt.Fprintln(w, "   ", st.Strong(call.Heading))
	}
	fmt.Fprintf(w, "\n%s\n", e.question)
}

func (e exercise) explain(w io.Writer, st style.Style) {
	printer := explain.Printer{Out: w, Style: st, Level: explain.Decisions}
	if e.topic.name == "head" {
		printer.Level = explain.EachWord
	}
	for _, call := range e.calls {
		printer.Print(call)
	}
}
