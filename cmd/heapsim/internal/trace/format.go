package trace

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"unicode"
	"unicode/utf8"
)

// A Format is a way of writing a trace.
type Format string

// The formats that a [Reader] knows.
const (
	Course   Format = "course"
	Mtrace   Format = "mtrace"
	Valgrind Format = "valgrind"
	Recorded Format = "heapsim"
)

// HeadSize is how much of a file's start is used to tell its format.
const HeadSize = 64 << 10

// ErrScript is the cause when the text is a Starlark script, not a trace.
var ErrScript = errors.New("this is a script, not a trace; use `heapsim run`")

// Looks reports whether head, the start of a text, is that of a trace.
func Looks(head []byte) bool {
	head = head[:min(len(head), HeadSize)]
	if _, line := firstLine(head); line == nil || scriptLine.Match(line) {
		return false
	}
	_, _, err := detect(head)
	return err == nil
}

var (
	courseLine   = regexp.MustCompile(`^([arfw]\s+-?\d|\d+\s*(#|$))`)
	mtraceLine   = regexp.MustCompile(`^(=\s+(Start|End)|@\s.*\[|[^#"=]*\[(0x[[:xdigit:]]+|\(nil\))\]\s+[-+<>!]\s+(0x|\(nil\))|[-+<>!]\s+(0x|\(nil\)))`)
	valgrindLine = regexp.MustCompile(`(?m)^[ \t]*==([\d:.]+ )?\d+==|^[^#"'\n]*--([\d:.]+ )?\d+--[ \t]+\w+\(`)
	scriptLine   = regexp.MustCompile(`^((def|for|if|while)\s.*:|[\w.]+\(|[\w, ]+=[^=]|"""|''')`)
)

// detect tells the format by the first line that says anything. Only valgrind
// logs need a wider look, as they may start with the program's own output.
func detect(head []byte) (format Format, number int, err error) {
	number, line := firstLine(head)
	switch foreign := Foreign(head); {
	case foreign != nil:
		return "", 0, foreign
	case !bytes.Contains(head, []byte("\n")) && bytes.Contains(trim(head), []byte("\r")):
		return "", 1, errors.New("its lines end in a bare CR; save it with LF or CRLF")
	case bytes.HasPrefix(line, []byte(Magic)):
		return Recorded, number, nil
	case mtraceLine.Match(line):
		return Mtrace, number, nil
	case (bytes.Contains(head, []byte("==")) || bytes.Contains(head, []byte("--"))) && valgrindLine.Match(head):
		return Valgrind, number, nil
	case len(head) < HeadSize && len(trim(head)) == 0:
		return "", 0, errors.New("the trace is empty; a program that crashes leaves mtrace's log so, while `heapsim record` loses nothing")
	case line == nil || courseLine.Match(line):
		return Course, number, nil
	case bytes.IndexByte(head, 0) >= 0 || !utf8.Valid(line) && bytes.ContainsFunc(line, unicode.IsControl):
		return "", number, errors.New("not a trace: this is binary data, or UTF-16 with no byte-order mark")
	case scriptLine.Match(line):
		return "", number, ErrScript
	}
	return "", number, fmt.Errorf("%s does not start a course trace, an mtrace or valgrind log, or a heapsim recording", quote(line))
}

// firstLine returns the first line that is neither blank nor a comment.
func firstLine(head []byte) (number int, line []byte) {
	for line := range bytes.Lines(head) {
		number++
		if line = trim(line); len(line) > 0 && line[0] != '#' {
			return number, line
		}
	}
	return 0, nil
}

func (f Format) newParser(r *Reader) parser {
	switch f {
	case Mtrace:
		return newMtraceParser(r)
	case Valgrind:
		return newValgrindParser(r)
	case Recorded:
		return &recordedParser{Reader: r, sources: map[string]string{}}
	}
	return &courseParser{Reader: r}
}
