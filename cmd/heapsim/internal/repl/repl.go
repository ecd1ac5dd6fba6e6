// Package repl is the prompt.
//
// What is typed is cut into inputs, each a line or a block (input.go). An input
// is one of a few commands (commands.go), or else Starlark.
//
// One rule keeps a session sound: the heap is always what the kept inputs would
// make, run as a script (session.go). An input that fails, however far it got,
// is not kept, and the heap is made again from those that are. Undo does the
// same, and saving writes them out (save.go).
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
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

// Config is where a session reads and writes, and how it runs its inputs.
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
	Findings bool // the last report is not clean, or an input met a heap too damaged to go on
	Errors   bool // an input or a command failed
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

	reader := inputReader{typed: style.IsTerminal(config.In)}
	if config.Edit {
		t := openTerminal(s)
		defer t.close()
		reader.readLine = t.readLine
		fmt.Fprintln(r.Out, "Try p = malloc(20) and then dump(). `help` says more, and Ctrl-D leaves.")
		r.explainGuard()
	} else {
		reader.readLine = linesOf(config.In, config.Limits)
	}
	for !r.done {
		input, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return r.result, err
		}
		r.handle(input)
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

// explainGuard says why blocks are larger here than in the lessons or in C.
func (r *repl) explainGuard() {
	switch {
	case r.session.Machine().Tracker.Guard() == 0:
		return
	case len(r.Flags) == 0 && r.session.lines == 0:
		r.note("Here 8 guard bytes follow each block, to catch overruns. So malloc(20) takes")
		r.note("a chunk of 32 bytes, where in the lessons and in C it takes 24.")
	default:
		r.note("Here guard bytes follow each block, to catch overruns. So blocks are larger")
		r.note("than in the lessons and in C.")
	}
	r.note("To drop the guard, type heap(guard=0) first, or start with --guard 0.")
}

func (r *repl) handle(input string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if command, argument, ok := r.commandIn(input); ok {
		r.printError(command.run(r, ctx, argument))
	} else if strings.ContainsRune(input, 0) { // Starlark would take it for the end of the script
		r.printError(errors.New("a NUL byte: this is not text, or is UTF-16 without a byte-order mark"))
	} else {
		r.evaluate(ctx, input)
	}
}

// evaluate runs an input, and then either keeps it or restores the session.
func (r *repl) evaluate(ctx context.Context, input string) {
	s := r.session
	_, known := s.Machine().Tracker.FindingsAfter(math.MaxUint64)
	failed, calls := len(s.Failures()), s.Machine().Changes()
	value, err := s.Eval(ctx, input)
	if !s.Abandoned() {
		fresh, _ := s.Machine().Tracker.FindingsAfter(known)
		r.text.WriteFindings(r.Out, &report.Outcome{
			Report:   &tracker.Report{Mistakes: fresh},
			Failures: s.Failures()[failed:],
			Stopped:  s.Stopped(),
			Source:   s.SourceLine,
		})
	}
	switch {
	case err != nil:
		r.printError(r.withSourceLine(err))
		if s.Abandoned() || s.Machine().Changes() > calls {
			r.note("All of that input is undone.")
		}
	case s.Stopped() != nil:
		r.result.Findings = r.result.Findings || !r.Edit
		r.note("That input is undone, but the damage is still there. `undo` goes further back.")
	default:
		s.keep(input)
		if value != nil && value != starlark.None {
			fmt.Fprintln(r.Out, words.Printable(script.Show(value)))
		}
		return
	}
	r.printError(s.restore())
}

// withSourceLine adds the line at fault to an error, if no prompt has shown it.
func (r *repl) withSourceLine(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	if fault, ok := errors.AsType[*script.Error](err); ok && !r.Edit && fault.Line > 0 && !r.session.Abandoned() {
		return fmt.Errorf("%w\n  in: %.160s", err, strings.TrimSpace(r.session.SourceLine(fault.File, fault.Line)))
	}
	return err
}

func (r *repl) printError(err error) {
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
