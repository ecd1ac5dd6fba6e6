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

// errDropped is what reading a line gives for Ctrl-C.
var errDropped = errors.New("the piece is dropped")

// pieces cuts input into statements.
type pieces struct {
	// readLine is told how many lines the piece has so far.
	readLine func(lines int) (string, error)
	// typed input ends a piece at an empty line. A file may have those anywhere.
	typed bool
	ahead *string // a line that has turned out to start the next piece
}

// next returns the next piece, or io.EOF.
func (p *pieces) next() (string, error) {
	var d draft
	for {
		line, err := p.line(len(d.lines))
		blank := strings.TrimSpace(line) == ""
		switch {
		case errors.Is(err, errDropped):
			d = draft{}
		case errors.Is(err, io.EOF) && len(d.lines) > 0:
			return d.text(), nil
		case err != nil:
			return "", err
		case blank && len(d.lines) == 0:
		case blank && p.typed && d.quote == "":
			return d.text(), nil
		case d.endsBefore(line):
			p.ahead = &line
			return d.text(), nil
		default:
			if d.add(line); !d.open() && !d.block {
				return d.text(), nil
			}
		}
	}
}

func (p *pieces) line(lines int) (string, error) {
	if ahead := p.ahead; ahead != nil {
		p.ahead = nil
		return *ahead, nil
	}
	return p.readLine(lines)
}

// draft is a piece that is still being read.
type draft struct {
	lines    []string
	margin   string // the first line's indentation, which all lines lose
	block    bool   // it has a body, or may get an else
	brackets int
	quote    string // the triple quote of a string that is still open
	last     string // token
}

var (
	token       = regexp.MustCompile(`"""|'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|\w+|\S`)
	closers     = map[string]*regexp.Regexp{`"""`: regexp.MustCompile(`^(\\.|[^\\])*?"""`), `'''`: regexp.MustCompile(`^(\\.|[^\\])*?'''`)}
	staysInside = regexp.MustCompile(`^(\s|#|$|else\b|elif\b)`)
	isStatement = regexp.MustCompile(`^\w+\s*($|[=(]|\w)`)
)

func (d *draft) add(line string) {
	if len(d.lines) == 0 {
		d.margin = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		d.block = token.FindString(line) == "if"
	}
	if d.quote == "" {
		line = strings.TrimPrefix(line, d.margin)
	}
	d.lines = append(d.lines, line)
	d.last = ""
	for rest := line; rest != ""; {
		rest = d.scan(rest)
	}
	d.block = d.block || d.last == ":" && !d.open()
}

// scan notes the first token of text, and returns what follows it.
func (d *draft) scan(text string) string {
	if d.quote != "" {
		inside := closers[d.quote].FindString(text)
		if inside == "" {
			return ""
		}
		d.quote = ""
		return text[len(inside):]
	}
	at := token.FindStringIndex(text)
	if at == nil || text[at[0]] == '#' {
		return ""
	}
	switch d.last = text[at[0]:at[1]]; d.last {
	case "(", "[", "{":
		d.brackets++
	case ")", "]", "}":
		d.brackets--
	case `"""`, `'''`:
		d.quote = d.last
	}
	return text[at[1]:]
}

func (d *draft) open() bool { return d.brackets > 0 || d.quote != "" || d.last == `\` }

// endsBefore reports whether a line starts the next piece.
func (d *draft) endsBefore(line string) bool {
	line = strings.TrimPrefix(line, d.margin)
	switch {
	case len(d.lines) == 0 || d.quote != "" || staysInside.MatchString(line):
		return false
	case !d.open():
		return true
	case !isStatement.MatchString(line):
		return false
	}
	// A bracket that was left open by mistake must not swallow all that follows.
	_, err := script.Dialect.Parse(file, d.text()+"\n"+line, 0)
	return err != nil && !strings.Contains(err.Error(), "end of file")
}

func (d *draft) text() string { return strings.TrimRight(strings.Join(d.lines, "\n"), " \t\n") }

// linesOf reads input that has no prompts.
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
