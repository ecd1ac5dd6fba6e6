// Package script runs Starlark programs that call malloc and free.
//
// An [Interpreter] has one machine and one set of globals. It parses a script,
// adds hooks to its syntax tree (rewrite.go), and runs it under limits
// (supervise.go, sizechecks.go). The functions that scripts can call are the
// table in builtins.go; each turns its arguments into a call of the machine.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// Config is how to run a script.
type Config struct {
	Flags   []machine.Choice // these win over the script's heap()
	Limits  Limits
	Explain int  // the level of explanation at the start
	Silent  bool // explanations are not printed, whatever the level
	// Unnumbered leaves the line out of an explanation, for a reader who cannot see the source.
	Unnumbered bool

	Out      io.Writer // gets what the script prints
	Style    style.Style
	Verbatim bool // Out is no terminal's, so control characters may stay

	// OnMachine, if set, gets the machine before its first call, to watch it.
	// A script that looks at the heap and then calls heap() gets a second one.
	OnMachine func(*machine.Machine)
}

// Dialect is Starlark with all that C programmers expect to be allowed.
var Dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// defaults are the settings in which a script differs from the libraries.
var defaults = []machine.Choice{{Name: "fill", Value: "true"}}

// standIn chooses an allocator that all of the textbook's settings suit.
var standIn = [][]machine.Choice{{{Name: "allocator", Value: "explicit"}}}

// Interpreter runs one script, whole or one input at a time.
type Interpreter struct {
	config Config
	file   string
	lines  []string // of the source so far

	machine *machine.Machine
	maxWord uint64
	chosen  [][]machine.Choice // by each call of heap()
	drawer  *draw.Drawer
	printer *explain.Printer // nil until there is something to explain
	thread  *starlark.Thread

	// flagsFault is why the flags do not suit dlmalloc. Until heap() chooses an
	// allocator, the machine is then a stand-in, and any use of it is this error.
	flagsFault error

	clock        clock
	memoryBefore uint64                // what the process used without this script
	reserved     float64               // bytes, since memory was last measured
	cancelled    atomic.Pointer[error] // why the script must end
	loops        []*runningLoop        // outermost first
	expectDepth  int                   // calls of expect whose arguments are being worked out

	// shared has the builtins and the globals of earlier inputs.
	shared        starlark.StringDict
	globals       []string // their names, in order of first assignment
	isGlobal      map[string]bool
	calls         map[position]*callSite
	current       invocation
	names         names
	serial        uint64 // pointers that allocations have returned
	sparePointers []pointer

	failures  []report.Failure
	stopped   *report.Failure
	cutShort  bool
	abandoned bool // an input is still running, so nothing may be touched
}

// New returns an interpreter for the script called file. Close it when done.
func New(file string, config Config) (*Interpreter, error) {
	config.Limits = config.Limits.withDefaults()
	in := &Interpreter{config: config, file: file, calls: map[position]*callSite{}, isGlobal: map[string]bool{}}
	in.names = names{shallow: map[nameKey]name{}, deep: map[nameKey]name{}}
	in.shared, in.memoryBefore = in.predeclared(), memoryInUse()
	// Flags such as --tags may be meant for an allocator that the script has yet to choose.
	if in.flagsFault = in.startMachine(nil); in.flagsFault != nil && in.startMachine(standIn) != nil {
		return nil, in.flagsFault
	}
	return in, nil
}

// Run runs a script on an interpreter of its own, and returns an [*Error] if the script
// is at fault. There is an outcome all the same, unless it could not start or was abandoned.
func Run(ctx context.Context, file, source string, config Config) (*report.Outcome, error) {
	in, err := New(file, config)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if err = in.Run(ctx, source); in.abandoned {
		return nil, err
	}
	return in.Finish(), err
}

// startMachine makes the machine, in place of one that has not been used.
func (in *Interpreter) startMachine(chosen [][]machine.Choice) error {
	settings, err := machine.Resolve(append(slices.Concat([][]machine.Choice{defaults}, chosen), in.config.Flags)...)
	if err != nil {
		return err
	}
	if err := in.Close(); err != nil { // first, since a capped process has no room for two arenas
		return err
	}
	before := memoryInUse()
	m, err := machine.New(in.file, settings)
	if err != nil {
		if in.machine != nil { // the report still needs one
			in.machine = nil
			return errors.Join(err, in.startMachine(in.chosen))
		}
		return err
	}
	in.memoryBefore += max(before, memoryInUse()) - before // in WebAssembly the arena is Go's memory
	m.Name = in.nameOf
	in.machine, in.chosen, in.maxWord = m, chosen, m.Heap.Layout().MaxWord
	in.shared["SIZE_MAX"] = starlark.MakeUint64(in.maxWord)
	for _, site := range in.calls {
		site.id = 0 // those were the old tracker's
	}
	in.drawer, in.printer = draw.New(m, in.config.Style), nil
	in.setExplain(in.config.Explain)
	if in.config.OnMachine != nil {
		in.config.OnMachine(m)
	}
	return nil
}

// Machine returns the machine that the script runs on.
func (in *Interpreter) Machine() *machine.Machine { return in.machine }

// Close gives the machine's arena back.
func (in *Interpreter) Close() error {
	if in.machine == nil || in.abandoned {
		return nil
	}
	return in.machine.Close()
}

// Abandoned reports whether a limit or an interrupt came in the middle of one
// long Starlark operation, which cannot be stopped. The interpreter is then of
// no further use, and the process should end soon.
func (in *Interpreter) Abandoned() bool { return in.abandoned }

// Run runs a whole script, and returns an [*Error] if that is at fault.
// A run that the machine stops is no error: [Interpreter.Finish] tells of it.
func (in *Interpreter) Run(ctx context.Context, source string) error {
	_, err := in.run(ctx, source, false)
	return err
}

// Eval is Run for an input typed at a prompt. If the input is an expression it
// returns the value, else nil. A function may use globals that come later.
func (in *Interpreter) Eval(ctx context.Context, source string) (starlark.Value, error) {
	return in.run(ctx, source, true)
}

// Stopped returns why the machine stopped the latest input, or nil.
func (in *Interpreter) Stopped() *report.Failure { return in.stopped }

// Failures returns the calls of expect that have failed.
func (in *Interpreter) Failures() []report.Failure { return in.failures }

func (in *Interpreter) run(ctx context.Context, source string, atPrompt bool) (starlark.Value, error) {
	linesBefore := len(in.lines)
	in.lines = append(in.lines, strings.Split(strings.TrimSuffix(source, "\n"), "\n")...)
	in.stopped, in.loops, in.expectDepth = nil, nil, 0
	in.thread = &starlark.Thread{Print: func(_ *starlark.Thread, text string) { in.print(text) }}

	var globals starlark.StringDict
	err := in.supervise(ctx, func() error {
		program, err := in.compile(source, linesBefore, atPrompt)
		if err == nil {
			globals, err = program.Init(in.thread, in.shared)
		}
		return cmp.Or(err, in.flagsFault)
	})
	if in.abandoned {
		return nil, err
	}
	value := globals[resultName]
	delete(globals, resultName)
	maps.Copy(in.shared, globals)
	in.names.stale, in.names.effort = true, shallow

	in.cutShort = err != nil
	if stop, ok := errors.AsType[*machine.Stop](err); ok {
		in.stopped = &report.Failure{Message: stop.Error(), At: in.stackOf(err)}
		return nil, nil
	}
	return value, in.located(err)
}

// SourceLine returns a line of the script, counted from 1, or "".
func (in *Interpreter) SourceLine(file string, line int) string {
	if file != in.file || line < 1 || line > len(in.lines) {
		return ""
	}
	return strings.TrimSuffix(in.lines[line-1], "\r")
}

func (in *Interpreter) print(text string) {
	if !in.config.Verbatim {
		text = words.PrintableLines(text)
	}
	in.printVerbatim(text)
}

func (in *Interpreter) printVerbatim(text string) {
	fmt.Fprintln(&in.clock, text)
	in.charge(uint64(len(text)) + outputCost)
}

// Finish checks the heap a last time and returns the outcome. A script that
// was cut short has no leaks, since it never got to its frees.
func (in *Interpreter) Finish() *report.Outcome {
	if !in.cutShort {
		in.names.effort = deep
	}
	return &report.Outcome{
		File:     in.file,
		Report:   in.machine.Report(tracker.ReportOptions{Roots: in.roots, Unfinished: in.cutShort}),
		Raw:      in.machine.Settings.Raw,
		Failures: in.failures,
		Stopped:  in.stopped,
		Source:   in.SourceLine,
	}
}
