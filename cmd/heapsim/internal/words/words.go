// Package words is the wording that the command shares with the tracker's reports:
// counts, and users' text made safe for a terminal.
package words

import (
	"strings"

	"github.com/heapsim/heapsim/tracker"
)

// Comma is [tracker.Comma].
func Comma[N int | uint64](n N) string { return tracker.Comma(n) }

// Count is [tracker.Count].
func Count[N int | uint64](n N, noun string) string { return tracker.Count(n, noun) }

// Printable is [tracker.Printable].
func Printable(text string) string { return tracker.Printable(text) }

// PrintableLines is [Printable] for text that may have several lines.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}
