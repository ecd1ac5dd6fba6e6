package trace

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

// errMissing is the cause when a line ends too soon.
var errMissing = errors.New("is missing")

// fields takes a line apart from the left. It remembers the first fault, so
// that a parser can read all it expects and check once, with end.
type fields struct {
	rest []byte
	err  error
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || '\t' <= c && c <= '\r') }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func trimLeft(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func trim(text []byte) []byte {
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return trimLeft(text)
}

func (f *fields) more() bool { return len(f.rest) > 0 }

func (f *fields) word() []byte {
	end := 0
	for end < len(f.rest) && !isSpace(f.rest[end]) {
		end++
	}
	word := f.rest[:end]
	f.rest = trimLeft(f.rest[end:])
	return word
}

// skip consumes the next word if it is the given one.
func (f *fields) skip(word string) bool {
	n := len(word)
	if len(f.rest) < n || string(f.rest[:n]) != word || len(f.rest) > n && !isSpace(f.rest[n]) {
		return false
	}
	f.rest = trimLeft(f.rest[n:])
	return true
}

// number reads a decimal number, or a hexadecimal one after "0x".
func (f *fields) number(what string) uint64 {
	value, length := scanNumber(f.rest)
	if length == 0 || length < len(f.rest) && !isSpace(f.rest[length]) {
		f.fail(what, "a number from 0 to 2^64-1")
		return 0
	}
	f.rest = trimLeft(f.rest[length:])
	return value
}

// small reads a number that fits an int on any machine.
func (f *fields) small(what string) int {
	before := f.rest
	value := f.number(what)
	if value > math.MaxInt32 {
		f.rest = before
		f.fail(what, "a number below 2^31")
		return 0
	}
	return int(value)
}

// text reads a string in double quotes.
func (f *fields) text(what string) string {
	quoted, err := strconv.QuotedPrefix(string(f.rest))
	if err != nil {
		f.fail(what, "a quoted string")
		return ""
	}
	f.rest = trimLeft(f.rest[len(quoted):])
	text, _ := strconv.Unquote(quoted)
	return text
}

func (f *fields) fail(what, want string) {
	switch word := f.word(); {
	case f.err != nil:
	case len(word) == 0:
		f.err = fmt.Errorf("the %s %w", what, errMissing)
	default:
		f.err = fmt.Errorf("the %s %s is not %s", what, quote(word), want)
	}
}

// end returns the first fault, counting leftover text as one.
func (f *fields) end() error {
	if f.err == nil && f.more() {
		return fmt.Errorf("unexpected %s at the end of the line", quote(f.rest))
	}
	return f.err
}

// scanNumber reads the number at the start of text. The length is 0 if there
// is none, or if it overflows. Unlike strconv it finds the end for itself,
// which saves a pass over most of the bytes in a trace.
func scanNumber(text []byte) (value uint64, length int) {
	if len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' && hexDigits[text[2]] < 16 {
		value, length = scanHex(text[2:])
		return value, length + 2*min(length, 1)
	}
	for ; length < len(text) && isDigit(text[length]); length++ {
		digit := uint64(text[length] - '0')
		if value >= math.MaxUint64/10 && value > (math.MaxUint64-digit)/10 {
			return 0, 0
		}
		value = value*10 + digit
	}
	return value, length
}

func scanHex(digits []byte) (value uint64, length int) {
	for _, c := range digits {
		digit := hexDigits[c]
		if digit >= 16 {
			break
		}
		value, length = value<<4|uint64(digit), length+1
	}
	if length > 16 {
		return 0, 0
	}
	return value, length
}

// hexDigits holds each byte's value as a digit, or 16.
var hexDigits = func() (values [256]uint8) {
	for c := range values {
		values[c] = 16
	}
	for value := range uint8(16) {
		values["0123456789abcdef"[value]], values["0123456789ABCDEF"[value]] = value, value
	}
	return values
}()

// quote makes some text of a trace short and safe enough for a message.
func quote(text []byte) string { return quoteUpTo(text, 40) }

func quoteUpTo(text []byte, longest int) string {
	if len(text) > longest {
		return strconv.Quote(string(text[:longest])) + "..."
	}
	return strconv.Quote(string(text))
}
