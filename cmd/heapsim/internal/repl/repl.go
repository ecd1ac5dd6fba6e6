// Package repl is the prompt.
//
// Input is cut into pieces, each a line or a block (pieces.go). A piece is one
// of a few commands (commands.go), or else Starlark.
//
// One rule keeps a session sound: the heap is always what the kept pieces would
// make, run as a script (session.go). A piece that fails, however far it got,
// is not kept, and the heap is made again from those that are. Undo does the
// same, and saving writes them out (save.go).
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// Config is where a session reads and writes, and how it runs its pieces.
type Config struct {
	script.Config
	In  io.Reader
	Err io.Writer // gets the errors; a buffered Out is flushed before each
	// Edit turns on prompts, line editing and history, on the process's own
	// terminal. In is then not read.
	Edit bool
}

// Result is how a session went.
type Result struct {
	Findings bool // the last report is not clean, or a piece met a heap too damaged to go on
	Errors   bool // a piece or a command failed
}

type repl struct {
	Config
	session *session
	text    report.Text
	saved   map[string]bool // files that this session has written
	result  Result
	done    bool
}

// Run holds a session until its input ends or it is told to quit, and then
// writes the report. Nothing that is typed makes it return an error.
func Run(config Config) (Result, error) {
	s, err := newSession(config.Config)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	r := &repl{Config: config, session: s, text: report.Text{Style: config.Style}, saved: map[string]bool{}}

	input := pieces{typed: style.IsTerminal(config.In)}
	if config.Edit {
		t := openTerminal(s)
		defer t.close()
		input.readLine = t.readLine
		fmt.Fprintln(r.Out, "Try p = malloc(24) and then dump(). `help` says more, and Ctrl-D leaves.")
	} else {
		input.readLine = linesOf(config.In, config.Limits)
	}
	for !r.done {
		piece, err := input.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return r.result, err
		}
		r.obey(piece)
		r.flush()
		if s.Interpreter == nil {
			return r.result, errors.New("the heap could not be made again")
		}
	}

	outcome := s.Finish()
	r.text.Write(r.Out, outcome)
	r.result.Findings = r.result.Findings || !outcome.Clean()
	return r.result, nil
}

func (r *repl) obey(piece string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if command, argument, ok := r.commandIn(piece); ok {
		r.complain(command.run(r, ctx, argument))
	} else if strings.ContainsRune(piece, 0) { // Starlark would take it for the end of the script
		r.complain(errors.New("a NUL byte: this is not text, or is UTF-16 without a byte-order mark"))
	} else {
		r.evaluate(ctx, piece)
	}
}

func (r *repl) evaluate(ctx context.Context, piece string) {
	s := r.session
	known, failed := s.Machine().Tracker.Findings(), len(s.Failures())
	value, err := s.try(ctx, piece)
	if !s.Abandoned() {
		r.text.WriteFindings(r.Out, &report.Outcome{
			Report:   &tracker.Report{Mistakes: newFindings(known, s.Machine().Tracker.Findings())},
			Failures: s.Failures()[failed:],
			Stopped:  s.Stopped(),
			Source:   s.SourceLine,
		})
	}
	switch {
	case err != nil:
		r.complain(r.explained(err))
		if s.acted() {
			r.note("All of that input is undone.")
		}
	case s.Stopped() != nil:
		r.result.Findings = r.result.Findings || !r.Edit
		r.note("That input is undone, but the damage is still there. `undo` goes further back.")
	default:
		s.keep(piece)
		if value != nil && value != starlark.None {
			fmt.Fprintln(r.Out, words.Printable(script.Show(value)))
		}
		return
	}
	r.complain(s.restore())
}

// newFindings returns the findings that have been made or repeated since.
func newFindings(before, now []tracker.Finding) (fresh []tracker.Finding) {
	for i, finding := range now {
		if i >= len(before) || finding.Repeats != before[i].Repeats {
			fresh = append(fresh, finding)
		}
	}
	return fresh
}

// explained adds the line at fault to an error, if no prompt has shown it.
func (r *repl) explained(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	if fault, ok := errors.AsType[*script.Error](err); ok && !r.Edit && fault.Line > 0 && !r.session.Abandoned() {
		return fmt.Errorf("%w\n  in: %.160s", err, strings.TrimSpace(r.session.SourceLine(fault.File, fault.Line)))
	}
	return err
}

func (r *repl) complain(err error) {
	if err != nil {
		r.flush()
		r.result.Errors = true
		fmt.Fprintln(r.Err, words.PrintableLines(err.Error()))
	}
}

func (r *repl) note(format string, args ...any) {
	fmt.Fprintln(r.Out, r.Style.Faint(words.Printable(fmt.Sprintf(format, args...))))
}

func (r *repl) flush() {
	if buffer, ok := r.Out.(interface{ Flush() error }); ok {
		_ = buffer.Flush() // a failure sticks, for the owner of the buffer to report
	}
}
