// Package words words counts, and makes users' text safe for a terminal.
package words

import (
	"strings"

	"github.com/heapsim/heapsim/internal/count"
	"github.com/heapsim/heapsim/tracker"
)

// Comma is [count.Comma].
func Comma[N int | uint64](n N) string { return count.Comma(n) }

// Count is [count.Of].
func Count[N int | uint64](n N, noun string) string { return count.Of(n, noun) }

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
