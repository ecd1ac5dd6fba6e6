package tracker

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// These are the wording of a report, for a program that adds to one.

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

// Fold joins words with a separator, in lines that width measures at up to 80
// columns. The first line starts with lead, and the others with indent.
func Fold(lead, indent, separator string, words []string, width func(string) int) (lines []string) {
	line, gap := lead, ""
	for _, word := range words {
		if line != indent && width(line+gap+word) > textWidth {
			lines, line, gap = append(lines, strings.TrimRight(line, " ")), indent, ""
		}
		if word != "" || gap != "" { // a line does not start with separators
			line, gap = line+gap+word, separator
		}
	}
	return append(lines, line)
}

// Printable returns text with its control characters, other than tabs, written
// as escapes, so that it cannot steer a terminal. Reports pass names, files and
// source lines through it, and so should a program that prints those itself.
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

func isControl(r rune) bool {
	return unicode.IsControl(r) && r != '\t' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}
