package lesson

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// partMark starts the line with which a lesson begins a new part.
const partMark = "## "

// Pager shows what a lesson printed, a part at a time.
type Pager struct {
	Out   io.Writer
	Style style.Style
	// Keys is where the reader presses Enter, and Rows the height of the screen.
	// With no Keys there is no pause.
	Keys io.Reader
	Rows int
}

// Show writes text, until it ends or the reader stops.
func (p Pager) Show(text string) {
	keys := bufio.NewScanner(p.Keys)
	pages := paginate(text, p.Rows-1) // the prompt takes a row
	for i, page := range pages {
		if i > 0 && p.Keys != nil && !p.pause(keys, i, len(pages)) {
			return
		}
		if p.Keys != nil && p.Rows > 1 {
			page = page[:min(len(page), p.Rows-1)] // only blank lines can be over
		}
		for _, line := range page {
			if strings.HasPrefix(line, partMark) {
				line = p.Style.Strong(line)
			}
			fmt.Fprintln(p.Out, line)
		}
	}
}

func (p Pager) pause(keys *bufio.Scanner, shown, total int) bool {
	const erasePrompt = "\x1b[A\r\x1b[K" // up a row, since Enter went down one
	fmt.Fprint(p.Out, p.Style.Faint(fmt.Sprintf("-- %d of %d: Enter goes on, q and Enter stops -- ", shown, total)))
	if !keys.Scan() {
		fmt.Fprintln(p.Out)
		return false
	}
	fmt.Fprint(p.Out, erasePrompt)
	return !strings.EqualFold(strings.TrimSpace(keys.Text()), "q")
}

// paginate starts a page at each part. A part of more than rows lines is
// broken between paragraphs, where it has any.
func paginate(text string, rows int) (pages [][]string) {
	var page []string
	paragraph, inPart := 0, false // where in page the last paragraph starts
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		startsPart := strings.HasPrefix(line, partMark)
		switch {
		case startsPart && inPart:
			pages, page, paragraph = append(pages, page), nil, 0
		case rows > 0 && len(page) >= rows && line != "":
			if paragraph == 0 {
				paragraph = len(page)
			}
			pages, page, paragraph = append(pages, page[:paragraph:paragraph]), page[paragraph:], 0
		}
		page, inPart = append(page, line), inPart || startsPart
		if line == "" {
			paragraph = len(page)
		}
	}
	return append(pages, page)
}
