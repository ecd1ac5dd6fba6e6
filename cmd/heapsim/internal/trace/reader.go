package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/spool"
)

// The limits that apply unless [Options] sets others.
const (
	DefaultMaxLine   = 1 << 20
	DefaultMaxLines  = 200_000_000
	DefaultMaxBlocks = 10_000_000
)

// Options adjust a [Reader]. The zero value is the default.
type Options struct {
	PID          int  // the process to follow; 0 for the first
	AllProcesses bool // keep the others too, unless PID is set
	// Resolve, if set, finds the source lines of a caller in an mtrace log.
	Resolve func(callstack.Frame) callstack.Stack
	// Compressed says that a bad line may be damage, which shows only at the end.
	Compressed bool

	MaxLine   int // bytes in one line (--max-line)
	MaxLines  int // lines in the trace (--max-lines)
	MaxBlocks int // live at once (--max-blocks)
	// MaxGenerations may raise the limit on a chain of forks with no exec (--max-processes).
	MaxGenerations int
}

// An Error is a fault in a trace. It reads "file:line: cause".
type Error struct {
	File string
	Line int // 0 if no one line is to blame
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A parser reads one format. It embeds the Reader, which has the last two
// methods for the formats that need nothing else.
type parser interface {
	parse(line []byte) error // the line is trimmed, and not empty
	finish() error
	// resolve gives slots to some calls of one process, and may drop or add calls.
	resolve(b *blocks, calls []Call) []Call
	// lastCalls returns any calls that are to follow those of a process.
	lastCalls(b *blocks) []Call
}

func (r *Reader) resolve(b *blocks, calls []Call) []Call {
	return b.resolveAll(calls, (*blocks).resolve)
}
func (r *Reader) lastCalls(*blocks) []Call { return nil }

// A Reader streams the calls of one process in a trace. Close it when done.
type Reader struct {
	Name   string // what messages call the trace
	Format Format

	options Options
	stacks  stacks
	spool   spool.Spool

	// The goroutine that reads ahead owns these.
	parser       parser
	lines        lines
	line         int
	unterminated bool   // the current line is the last, and has no newline
	queue        []Call // what the parser has made of the batch's lines
	excused      func(*blocks, *Call) bool
	processes    []Process
	notes        []string
	followed     followed

	sections ahead[section] // if the calls are kept
	unread   []Call         // of the latest batch, if they are not
	err      error          // that follows those
}

// NewReader reads enough of text to tell its format. The name is for messages.
func NewReader(name string, text io.Reader, options Options) (*Reader, error) {
	options.MaxLine = min(cmp.Or(max(options.MaxLine, 0), DefaultMaxLine), math.MaxInt/4)
	options.MaxLines = cmp.Or(max(options.MaxLines, 0), DefaultMaxLines)
	options.MaxBlocks = cmp.Or(max(options.MaxBlocks, 0), DefaultMaxBlocks)
	r := &Reader{Name: name, options: options, lines: newLines(text, options.MaxLine+len("\r"))}
	r.lines.fill()
	if err := r.lines.err; err != nil && !errors.Is(err, io.EOF) && len(r.lines.unread) < HeadSize {
		return nil, &Error{name, 0, err}
	}
	format, line, err := detect(r.lines.unread[:min(len(r.lines.unread), HeadSize)])
	if err != nil {
		return nil, r.badLine(line, err)
	}
	r.stacks.add(nil)
	r.Format, r.parser = format, format.newParser(r)
	r.followed.blocks = r.newBlocks(0)
	return r, nil
}

// Close drops the calls that have been kept. It does not close the text.
func (r *Reader) Close() { r.spool.Close() }

// Next returns a call, which is valid until the next is asked for. After the
// last it returns [io.EOF]; any other error is an [*Error].
func (r *Reader) Next() (c *Call, err error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return nil, r.err
		}
		r.unread, r.err = r.readBatch()
	}
	c, r.unread = &r.unread[0], r.unread[1:]
	return c, nil
}

// Stack returns the frames of a call's stack, with source locations as far as
// they can be found. That may read a binary, so ask once for each stack, not
// for each call. Any goroutine may ask.
func (r *Reader) Stack(id StackID) callstack.Stack { return r.stacks.get(id, nil) }

// Processes lists the processes seen so far, in order of appearance. It is
// empty for formats that know nothing of processes.
func (r *Reader) Processes() []Process {
	r.sections.wait()
	return slices.Clone(r.processes)
}

// Notes returns sentences about oddities that the user should know of, but
// that are not errors. They are complete once the last call has been read.
func (r *Reader) Notes() []string {
	r.sections.wait()
	return slices.Concat(r.notes, r.followed.notes)
}

// LineAdvice says what to do about call sites that have no source line.
func (r *Reader) LineAdvice() string {
	r.sections.wait()
	switch p, isMtrace := r.parser.(*mtraceParser); {
	case !isMtrace:
		return "build with -g"
	case p.callers.absolute:
		return "this glibc logs the address at which a caller was loaded, which leads to no line; link with -no-pie, or use `heapsim record`"
	}
	return "build with -g and, if the program has moved, give --binary"
}

func (r *Reader) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// batchCalls are few enough to stay in the processor's nearest cache.
const batchCalls = 128

// parseBatch returns some calls of all processes, as the trace has them.
func (r *Reader) parseBatch() ([]Call, error) {
	r.queue = r.queue[:0]
	for len(r.queue) < batchCalls {
		line, terminated, err := r.lines.next()
		if err != nil {
			err = r.finish(err)
			return r.queue, err
		}
		r.line++
		r.unterminated = !terminated
		switch line = trim(line); {
		case r.line > r.options.MaxLines:
			return r.queue, &Error{r.Name, r.line, fmt.Errorf("more than %d lines; raise --max-lines to read on", r.options.MaxLines)}
		case len(line) > r.options.MaxLine:
			return r.queue, r.lineTooLong(r.line)
		case len(line) > 0:
			if err := r.parser.parse(line); err != nil {
				return r.queue, r.badLine(r.line, fmt.Errorf("%w; the line is %s", err, quoteUpTo(line, 160)))
			}
		}
	}
	return r.queue, nil
}

// badLine blames a line, unless the file turns out to be damaged.
func (r *Reader) badLine(line int, cause error) error {
	if r.options.Compressed {
		if err := r.lines.failureAhead(); err != nil {
			return &Error{r.Name, 0, err}
		}
	}
	return &Error{r.Name, line, cause}
}

// finish is given the reason why there are no more lines.
func (r *Reader) finish(reason error) error {
	if errors.Is(reason, errLongLine) {
		return r.lineTooLong(r.line + 1)
	} else if !errors.Is(reason, io.EOF) {
		return &Error{r.Name, r.line + 1, reason}
	}
	if err := r.parser.finish(); err != nil {
		return &Error{r.Name, 0, err}
	}
	return io.EOF
}

func (r *Reader) lineTooLong(line int) error {
	return r.badLine(line, fmt.Errorf("line is longer than %d bytes; raise --max-line to read it", r.options.MaxLine))
}

// push queues a call from the current line, for the parser to fill in. It is
// the first process's, unless the parser says otherwise.
func (r *Reader) push(op Op) *Call {
	r.queue = append(r.queue, Call{})
	c := &r.queue[len(r.queue)-1]
	c.Op, c.Line = op, r.line
	return c
}

// pushSpawn queues the fork of a child. Both are indexes in processes.
func (r *Reader) pushSpawn(parent, child int) {
	c := r.push(Spawn)
	c.process, c.Size = parent, uint64(child)
}
