package quiz

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// Ask puts the exercises one at a time, and marks the replies.
func (q *Quiz) Ask(in io.Reader, w io.Writer, st style.Style) error {
	q.writeHeading(w, st)
	fmt.Fprintln(w, "Instead of an answer you may type rules, skip or quit.")
	replies := bufio.NewScanner(in)
	asked, right, level := 0, 0, 0
	for i, e := range q.exercises {
		rules := func() {
			fmt.Fprintln(w)
			q.writeRules(w, e.level)
		}
		if e.level > level {
			level = e.level
			rules()
			fmt.Fprintln(w, "\nScroll up for all the rules, or type rules to see them again.")
		}
		e.write(w, st, fmt.Sprintf("%d of %d", i+1, len(q.exercises)))
		correct, answered := e.readReply(replies, w, rules)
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

// readReply prompts until it has a reply that can be marked, or the student leaves.
func (e exercise) readReply(replies *bufio.Scanner, w io.Writer, rules func()) (correct, answered bool) {
	for fmt.Fprint(w, "> "); replies.Scan() && !quits(replies.Text()); fmt.Fprint(w, "> ") {
		switch reply := normalized(replies.Text()); reply {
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
