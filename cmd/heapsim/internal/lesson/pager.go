package lesson

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// Write writes all of a lesson's text at once.
func Write(w io.Writer, text string, s style.Style) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(w, painted(strings.TrimSuffix(line, "\n"), s))
	}
}

// Pager shows a lesson's text a page at a time, on a terminal in raw mode.
type Pager struct {
	Keys  io.Reader
	Out   io.Writer
	Style style.Style
	Size  func() (columns, rows int)
}

const (
	enterScreen = "\x1b[?1049h" // the alternate one, which spares what the terminal shows
	leaveScreen = "\x1b[?1049l"
	clearScreen = "\x1b[H\x1b[J"
)

// moves says how many pages each key goes on. The long ones are the arrows, Page
// Up and Page Down.
var moves = map[string]int{
	"\r": 1, "\n": 1, " ": 1, "n": 1, "\x1b[C": 1, "\x1b[B": 1, "\x1b[6~": 1,
	"b": -1, "p": -1, "\b": -1, "\x7f": -1, "\x1b[D": -1, "\x1b[A": -1, "\x1b[5~": -1,
}

// quitKeys has Ctrl-C and Ctrl-D too.
const quitKeys = "qQ\x03\x04"

// Show returns when the reader leaves. The last page seen stays on the terminal.
func (p Pager) Show(ctx context.Context, text string) {
	lines := strings.Split(text, "\n")
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	keys := readKeys(ctx, p.Keys)
	var shown string
	fmt.Fprint(p.Out, enterScreen)
	defer func() { fmt.Fprint(p.Out, leaveScreen+shown) }()

	var size screen
	var pages []page
	for at := 0; ; { // the place is kept as a line, since the screen may change its size
		columns, rows := p.Size()
		if now := (screen{max(columns, 1), max(rows-1, 1)}); now != size { // the prompt takes a row
			size, pages = now, paginate(lines, now)
		}
		n := sort.Search(len(pages)-1, func(i int) bool { return pages[i].end > at })
		shown = ""
		for _, line := range lines[pages[n].start:pages[n].end] {
			shown += painted(line, p.Style) + "\r\n"
		}
		fmt.Fprintf(p.Out, "%s%s\x1b[%dH%s", clearScreen, shown, rows, p.Style.Faint(style.Clip(prompt(pages, n), columns-1)))

		select {
		case <-ctx.Done():
			return
		case key, open := <-keys:
			if n += moves[key]; !open || n == len(pages) || strings.Contains(quitKeys, key) {
				return
			}
			at = pages[max(n, 0)].fresh
		}
	}
}

func prompt(pages []page, n int) string {
	next := "goes on"
	if n == len(pages)-1 {
		next = "ends the lesson"
	} else if pages[n].asks {
		next = "shows the answer"
	}
	return fmt.Sprintf("-- %d of %d: Enter %s, b goes back, q quits --", n+1, len(pages), next)
}

var keystroke = regexp.MustCompile(`(?s)\x1b\[[0-9;]*.|.`)

// readKeys closes the channel when the input ends.
func readKeys(ctx context.Context, input io.Reader) <-chan string {
	keys := make(chan string)
	go func() {
		defer close(keys)
		buffer := make([]byte, 256)
		for err := error(nil); err == nil; {
			var n int
			n, err = input.Read(buffer)
			for _, key := range keystroke.FindAllString(string(buffer[:n]), -1) {
				select {
				case keys <- key:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return keys
}
