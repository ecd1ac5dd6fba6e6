package repl

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// errDiscarded is what reading a line gives for Ctrl-C.
var errDiscarded = errors.New("the input is dropped")

// inputReader cuts text into inputs, each a line or a block.
type inputReader struct {
	// readLine is told how many lines the input has so far.
	readLine func(lines int) (string, error)
	// typed text ends an input at an empty line. A file may have those anywhere.
	typed bool
	ahead *string // a line that has turned out to start the next input
}

// next returns the next input, or io.EOF.
func (r *inputReader) next() (string, error) {
	var partial partialInput
	for {
		line, err := r.line(len(partial.lines))
		blank := strings.TrimSpace(line) == ""
		switch {
		case errors.Is(err, errDiscarded):
			partial = partialInput{}
		case errors.Is(err, io.EOF) && len(partial.lines) > 0:
			return partial.text(), nil
		case err != nil:
			return "", err
		case blank && len(partial.lines) == 0:
		case blank && r.typed && partial.Quote == "":
			return partial.text(), nil
		case partial.endsBefore(line):
			r.ahead = &line
			return partial.text(), nil
		default:
			if partial.add(line); !partial.open() && !partial.block {
				return partial.text(), nil
			}
		}
	}
}

func (r *inputReader) line(lines int) (string, error) {
	if ahead := r.ahead; ahead != nil {
		r.ahead = nil
		return *ahead, nil
	}
	return r.readLine(lines)
}

// partialInput is an input that is still being read.
type partialInput struct {
	script.Scanner
	lines  []string
	margin string // the first line's indentation, which all lines lose
	block  bool   // it has a body, or may get an else
}

var (
	startsIf    = regexp.MustCompile(`^\s*if\b`)
	staysInside = regexp.MustCompile(`^(\s|#|$|else\b|elif\b)`)
	isStatement = regexp.MustCompile(`^\w+\s*($|[=(]|\w)`)
)

func (partial *partialInput) add(line string) {
	if len(partial.lines) == 0 {
		partial.margin = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		partial.block = startsIf.MatchString(line)
	}
	if partial.Quote == "" {
		line = strings.TrimPrefix(line, partial.margin)
	}
	partial.lines = append(partial.lines, line)
	partial.Scan(line)
	partial.block = partial.block || partial.Last == ':' && !partial.open()
}

func (partial *partialInput) open() bool {
	return len(partial.Open) > 0 || partial.Quote != "" || partial.Last == '\\'
}

// endsBefore reports whether a line starts the next input.
func (partial *partialInput) endsBefore(line string) bool {
	line = strings.TrimPrefix(line, partial.margin)
	switch {
	case len(partial.lines) == 0 || partial.Quote != "" || staysInside.MatchString(line):
		return false
	case !partial.open():
		return true
	case !isStatement.MatchString(line):
		return false
	}
	// A bracket that was left open by mistake must not swallow all that follows.
	_, err := script.Dialect.Parse(file, partial.text()+"\n"+line, 0)
	return err != nil && !strings.Contains(err.Error(), "end of file")
}

func (partial *partialInput) text() string {
	return strings.TrimRight(strings.Join(partial.lines, "\n"), " \t\n")
}

// linesOf reads text that has no prompts.
func linesOf(in io.Reader, limits script.Limits) func(int) (string, error) {
	longest := cmp.Or(limits.Size, script.DefaultLimits.Size)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, int(min(longest, math.MaxInt32)))
	return func(int) (string, error) {
		if lines.Scan() {
			return lines.Text(), nil
		} else if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return "", fmt.Errorf("a line is longer than %s; --max-script raises the limit", humanize.IBytes(longest))
		}
		return "", cmp.Or(lines.Err(), io.EOF)
	}
}
