// Package words words counts, and makes users' text safe for a terminal.
package words

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/heapsim/heapsim/tracker"
)

// Comma returns a count with commas between its thousands.
func Comma[N int | uint64](n N) string {
	if n < 1000 {
		return strconv.Itoa(int(n))
	}
	return humanize.BigComma(new(big.Int).SetUint64(uint64(n)))
}

// Count returns a phrase such as "1 byte" or "4,096 addresses".
func Count[N int | uint64](n N, noun string) string {
	return Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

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
