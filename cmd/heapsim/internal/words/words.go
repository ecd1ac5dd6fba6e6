// Package words is the wording that the command shares with the tracker's reports:
// counts, and users' text made safe for a terminal.
package words

import (
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/tracker"
)

// Comma is [tracker.Comma].
func Comma[N int | uint64](n N) string { return tracker.Comma(n) }

// Count is [tracker.Count].
func Count[N int | uint64](n N, noun string) string { return tracker.Count(n, noun) }

// Printable is [tracker.Printable].
func Printable(text string) string { return tracker.Printable(text) }

// Plain is [Printable] without tabs, so that its width can be measured.
func Plain(text string) string {
	for i := range len(text) { // nearly all text is printable ASCII
		if text[i] < ' ' || text[i] > '~' {
			return strings.ReplaceAll(Printable(text), "\t", " ")
		}
	}
	return text
}

// Short makes a user's name for a block fit into a picture.
func Short(name string) string { return style.Clip(Plain(name), 20) }

// PrintableLines is [Printable] for text that may have several lines.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}
