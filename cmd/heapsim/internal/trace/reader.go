package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// The limits that apply unless [Options] sets others.
const (
	DefaultMaxLine   = 1 << 20
	DefaultMaxLines  = 200_000_000
	DefaultMaxBlocks = 10_000_000
)

// Options adjust a [Reader]. The zero value is the default.
type Options struct {
	PID       int    // the process to follow; 0 for the first
	Binary    string // where the program of an mtrace log is now
	MaxLine   int    // bytes in one line (--max-line)
	MaxLines  int    // lines in the trace (--max-lines)
	MaxBlocks int    // live at once (--max-blocks)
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

// A parser reads one format.
type parser interface {
	parse(line []byte) error // the line is trimmed, and not empty
	finish() error
}

// A Reader streams the calls of one process in a trace.
type Reader struct {
	name    string
	options Options
	format  Format
	parser  parser

	lines        lines
	line         int
	unterminated bool // the current line is the last, and has no newline

	blocks    blocks
	stacks    stacks
	processes []Process
	notes     []string

	// While the consumer takes the calls of one batch, a goroutine parses the
	// next. It owns all the fields above until parsing is done.
	parsing  sync.WaitGroup
	queue    []Call // what it has parsed
	queueErr error  // and what stopped it

	_     [64]byte // keeps the two goroutines' fields in different cache lines
	ready []Call
	next  int   // index in ready
	err   error // to return after ready
}

// NewReader reads enough of text to tell its format. The name is for messages,
// and its folder is searched for the programs that the trace mentions.
func NewReader(name string, text io.Reader, options Options) (*Reader, error) {
	options.MaxLine = min(cmp.Or(max(options.MaxLine, 0), DefaultMaxLine), math.MaxInt/4)
	options.MaxLines = cmp.Or(max(options.MaxLines, 0), DefaultMaxLines)
	options.MaxBlocks = cmp.Or(max(options.MaxBlocks, 0), DefaultMaxBlocks)
	r := &Reader{name: name, options: options, stacks: newStacks(filepath.Dir(name))}
	r.blocks.reset()
	if options.Binary != "" {
		if err := r.stacks.resolver.UseBinary(options.Binary); err != nil {
			return nil, fmt.Errorf("--binary: %w", err)
		}
	}

	r.lines = lines{source: text, longest: options.MaxLine + len("\r")}
	r.lines.fill(HeadSize)
	if err := r.lines.err; err != nil && !errors.Is(err, io.EOF) {
		return nil, &Error{name, 0, readFailure(err)}
	}
	format, line, err := detect(r.lines.unread)
	if err != nil {
		return nil, &Error{name, line, err}
	}
	r.format, r.parser = format, format.newParser(r)
	r.parseAhead()
	return r, nil
}

// Next returns the next call, which is valid until Next is called again. After
// the last it returns [io.EOF]; any other error is an [*Error].
func (r *Reader) Next() (*Call, error) {
	for r.next == len(r.ready) {
		if r.err != nil {
			return nil, r.err
		}
		r.parsing.Wait()
		r.ready, r.queue, r.next = r.queue, r.ready[:0], 0
		if r.err = r.queueErr; r.err == nil {
			r.parseAhead()
		}
	}
	r.next++
	return &r.ready[r.next-1], nil
}

// parseAhead starts on one batch only, so an abandoned Reader needs no closing.
func (r *Reader) parseAhead() {
	r.parsing.Go(func() { r.queueErr = r.readBatch() })
}

// Format returns the format of the trace.
func (r *Reader) Format() Format { return r.format }

// Stack returns the frames of a call's stack, with source locations as far as
// they can be found. The first request for a stack may read a binary. Each
// request waits for the parser, so ask once for each stack, not for each call.
func (r *Reader) Stack(id StackID) callstack.Stack {
	r.parsing.Wait()
	return r.stacks.get(id)
}

// Processes lists the processes seen so far, in order of appearance. It is
// empty for formats that know nothing of processes.
func (r *Reader) Processes() []Process {
	r.parsing.Wait()
	return slices.Clone(r.processes)
}

// Notes returns sentences about oddities that the user should know of, but
// that are not errors. They are complete once Next has returned io.EOF.
func (r *Reader) Notes() []string {
	r.parsing.Wait()
	return slices.Concat(r.notes, r.blocks.notes())
}

func (r *Reader) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// readBatch queues the calls of enough lines to be worth a goroutine.
func (r *Reader) readBatch() error {
	const batch = 8192
	for range batch {
		line, terminated, err := r.lines.next()
		if err != nil {
			return r.finish(err)
		}
		r.line++
		r.unterminated = !terminated
		switch line = trim(line); {
		case r.line > r.options.MaxLines:
			err = fmt.Errorf("more than %d lines; raise --max-lines to read on", r.options.MaxLines)
		case len(line) > r.options.MaxLine:
			err = r.lineTooLong()
		case len(line) > 0:
			err = r.parser.parse(line)
		}
		if err == nil && r.blocks.live() > r.options.MaxBlocks {
			err = fmt.Errorf("more than %d blocks are live; raise --max-blocks to read on", r.options.MaxBlocks)
		}
		if err != nil {
			return &Error{r.name, r.line, err}
		}
	}
	return nil
}

// finish is given the reason why there are no more lines.
func (r *Reader) finish(reason error) error {
	if errors.Is(reason, errLongLine) {
		return &Error{r.name, r.line + 1, r.lineTooLong()}
	} else if !errors.Is(reason, io.EOF) {
		return &Error{r.name, r.line + 1, readFailure(reason)}
	}
	if err := cmp.Or(r.parser.finish(), r.checkFollowed()); err != nil {
		return &Error{r.name, 0, err}
	}
	return io.EOF
}

func (r *Reader) checkFollowed() error {
	if r.options.PID == 0 || slices.ContainsFunc(r.processes, func(p Process) bool { return p.Followed }) {
		return nil
	}
	var pids []int
	for _, p := range r.processes {
		pids = append(pids, p.PID)
	}
	if len(pids) == 0 {
		return fmt.Errorf("no process %d: this trace does not name its processes", r.options.PID)
	}
	return fmt.Errorf("no process %d: this trace has %v", r.options.PID, pids)
}

func (r *Reader) lineTooLong() error {
	return fmt.Errorf("line is longer than %d bytes; raise --max-line to read it", r.options.MaxLine)
}

func readFailure(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the compressed data is cut short: %w", err)
	}
	return err
}

// push queues a call from the current line, for the parser to fill in.
func (r *Reader) push(op Op) *Call {
	r.queue = append(r.queue, Call{})
	c := &r.queue[len(r.queue)-1]
	c.Op, c.Line = op, r.line
	return c
}
