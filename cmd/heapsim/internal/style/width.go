package style

import (
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/heapsim/heapsim/tracker"
)

// Columns is the width that pictures and explanations keep to.
const Columns = 80

// cells ignores the locale, so that the same input gives the same output.
var cells = &runewidth.Condition{StrictEmojiNeutral: true}

// Width returns how many columns unpainted text takes.
func Width(text string) int {
	if utf8.RuneCountInString(text) == len(text) {
		return len(text)
	}
	return cells.StringWidth(text)
}

// Clip shortens text that is wider than width, and marks the cut.
func Clip(text string, width int) string {
	if Width(text) <= width {
		return text
	}
	return cells.Truncate(text, width, "..")
}

// Pad fills text with spaces up to width.
func Pad(text string, width int) string { return text + strings.Repeat(" ", max(0, width-Width(text))) }

// Wrap breaks text at spaces into lines of at most [Columns]. The first line
// starts with lead, and the others with indent.
func Wrap(lead, indent, text string) []string {
	if Width(lead)+Width(text) <= Columns {
		return []string{lead + text}
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		words[i] = Clip(word, Columns-Width(indent))
	}
	return tracker.Fold(lead, indent, " ", words, Width)
}

// Paragraph is [Wrap] as one text, with every line indented as far as lead.
func Paragraph(lead, text string) string {
	return strings.Join(Wrap(lead, strings.Repeat(" ", len(lead)), text), "\n") + "\n"
}
