package script

import (
	"strings"

	"go.starlark.net/syntax"
)

// Scanner follows the brackets and strings of source that may not parse.
type Scanner struct {
	Open  []Bracket // those not yet closed, outermost first
	Quote string    // the quote of a string that goes on in the next line
	Last  byte      // the last character of the latest line's code, or 0

	line   int32
	tokens int // roughly
}

// Bracket is an opening bracket and its place.
type Bracket struct {
	Char byte
	At   syntax.Position
}

// Scan takes the next line.
func (s *Scanner) Scan(line string) {
	s.line++
	s.Last = 0
	line = strings.TrimRight(line, "\r\n")
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case s.Quote != "" && c == '\\':
			i++
		case s.Quote != "" && strings.HasPrefix(line[i:], s.Quote):
			i, s.Quote = i+len(s.Quote)-1, ""
		case s.Quote != "":
		case c == '#':
			return
		case c == ' ' || c == '\t':
			continue
		case c == '"' || c == '\'':
			if s.Quote = string(c); strings.HasPrefix(line[i:], strings.Repeat(s.Quote, 3)) {
				i, s.Quote = i+2, line[i:i+3]
			}
		case c == '(' || c == '[' || c == '{':
			s.Open = append(s.Open, Bracket{c, syntax.MakePosition(nil, s.line, int32(i+1))})
		case c == ')' || c == ']' || c == '}':
			if n := len(s.Open) - 1; n >= 0 && s.Open[n].Char == "([{"[strings.IndexByte(")]}", c)] {
				s.Open = s.Open[:n]
			}
		}
		if s.Quote == "" && (!isWordByte(c) || !isWordByte(s.Last)) {
			s.tokens++
		}
		s.Last = c
	}
	if len(s.Quote) == 1 && s.Last != '\\' {
		s.Quote = ""
	}
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// scan goes through source, which follows so many lines.
func scan(source string, linesBefore int) *Scanner {
	s := &Scanner{line: int32(linesBefore)}
	for line := range strings.Lines(source) {
		s.Scan(line)
	}
	return s
}
