// Package words is the wording that the tracker's reports share with the
// command's: counts with their nouns, and users' text made safe for a terminal.
package words

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Comma returns a count with commas between its thousands.
func Comma[N int | uint64](n N) string {
	if n < 1000 {
		return strconv.Itoa(int(n))
	}
	return humanize.BigComma(new(big.Int).SetUint64(uint64(n)))
}

// Count returns a phrase such as "1 byte" or "4,096 bytes".
func Count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Comma(n) + " " + noun + "s"
}

// Printable returns text with its control characters, other than tabs, written
// as escapes, so that it cannot steer a terminal.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// PrintableLines is [Printable] for text that may have several lines.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

func isControl(r rune) bool {
	return unicode.IsControl(r) && r != '\t' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}
