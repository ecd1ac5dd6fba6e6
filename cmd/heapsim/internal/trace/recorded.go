package trace

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// A recording's first line is Magic, a space and the version of the format,
// which docs/trace-formats.md specifies.
const (
	Magic   = "heapsim trace"
	Version = 2
)

// familyNames are the words that may end the line of a call.
var familyNames = [...]string{New: "new", NewArray: "new[]"}

// recordedParser reads the traces that `heapsim record` writes.
type recordedParser struct {
	*Reader
	frames  []callstack.Frame
	sources map[string]string // where each declared file is now
	begun   bool              // the first line has been read
	ended   bool              // and the last
	speaker int               // the process whose lines these are, from 1
	// A call's line is the one that it would have if no calls were packed.
	packed int // the lines that packing has saved so far
}

func (p *recordedParser) parse(line []byte) error {
	f := fields{rest: line}
	switch {
	case line[0] == '#':
		return nil
	case !p.begun:
		return p.version(line)
	case p.ended:
		return errors.New(`text after the "end" line`)
	}
	switch word := f.word(); string(word) {
	case "malloc":
		return p.call(Malloc, &f)
	case "calloc":
		return p.call(Calloc, &f)
	case "realloc":
		return p.call(Realloc, &f)
	case "memalign":
		return p.call(Memalign, &f)
	case "free":
		return p.call(Free, &f)
	case "calls":
		return p.calls(f.rest)
	case "source":
		p.source(&f)
	case "frame":
		p.frame(&f)
	case "stack":
		p.stack(&f)
	case "process":
		p.process(&f)
	case "in":
		p.speaker = reference(&f, "process", 1, len(p.processes))
	case "fork":
		if child := reference(&f, "process", 1, len(p.processes)); child > p.speaker && p.speaker != 0 {
			p.pushSpawn(p.speaker-1, child-1)
		}
	case "exec":
		p.exec(f.text("command"))
	case "ended":
		if process := reference(&f, "process", 1, len(p.processes)); process != 0 {
			p.processes[process-1].Ending = printable(&f, "ending")
		}
	case "crash":
		if process := reference(&f, "process", 1, len(p.processes)); process != 0 {
			p.processes[process-1].Crash = &Crash{printable(&f, "message"), p.stackID(&f)}
		}
	case "end":
		p.ended = true
	default:
		return fmt.Errorf("unknown line %s", quote(word))
	}
	return f.end()
}

func (p *recordedParser) version(line []byte) error {
	p.begun = true
	f := fields{rest: trimLeft(line[min(len(line), len(Magic)):])}
	switch version := f.number("version"); {
	case f.err != nil:
		return f.err
	case version > Version:
		return fmt.Errorf("this trace is in version %d of the format, and this heapsim reads up to version %d; use a newer heapsim", version, Version)
	case version == 0:
		return errors.New("the format has no version 0")
	}
	return f.end()
}

func (p *recordedParser) call(op Op, f *fields) error {
	c := Call{Op: op}
	switch op {
	case Free, Realloc:
		c.Address = f.number("address")
	case Calloc:
		c.Count = f.number("count")
	case Memalign:
		c.Align = f.number("alignment")
	}
	if op != Free {
		c.Size = f.number("size")
		if c.Unfinished = f.skip("?"); !c.Unfinished {
			c.returned = f.number("result")
		}
	}
	c.Stack = p.stackID(f)
	for family := New; family <= NewArray && c.Family == 0 && f.more(); family++ {
		if f.skip(familyNames[family]) {
			c.Family = family
		}
	}
	if err := f.end(); err != nil {
		return err
	}
	p.queue = append(p.queue, c)
	return p.attribute(len(p.queue) - 1)
}

func (p *recordedParser) calls(text []byte) (err error) {
	first := len(p.queue)
	if p.queue, err = unpack(p.queue, text, len(p.stacks.list)); err != nil {
		return err
	}
	return p.attribute(first)
}

// attribute gives the calls of this line, which are queued from first on, their
// process and their line numbers. After an error they are not in the queue.
func (p *recordedParser) attribute(first int) error {
	calls := p.queue[first:]
	switch p.queue = p.queue[:first]; {
	case p.speaker == 0:
		return errors.New(`a call before the first "in" line`)
	case p.packed+len(calls)-1 > p.options.MaxLines-p.line:
		return fmt.Errorf("more than %d lines when unpacked; raise --max-lines to read on", p.options.MaxLines)
	}
	for i := range calls {
		calls[i].process, calls[i].Line = p.speaker-1, p.line+p.packed+i
	}
	p.queue, p.packed = p.queue[:first+len(calls)], p.packed+len(calls)-1
	p.processes[p.speaker-1].Calls += len(calls)
	return nil
}

// reference reads the number of something that an earlier line has declared.
func reference(f *fields, what string, lowest, highest int) int {
	n := f.small(what)
	if f.err == nil && (n < lowest || n > highest) {
		f.err = fmt.Errorf("%s %d has not been declared", what, n)
	}
	if f.err != nil {
		return 0
	}
	return n
}

func (p *recordedParser) stackID(f *fields) StackID {
	return StackID(reference(f, "stack", 0, len(p.stacks.list)-1))
}

// declaration reads the number of something new, which must be the next.
func declaration(f *fields, what string, next int) {
	if n := f.small(what); f.err == nil && n != next {
		f.err = fmt.Errorf("%s %d is out of order; expected %d", what, n, next)
	}
}

func printable(f *fields, what string) string { return words.Printable(f.text(what)) }

func (p *recordedParser) source(f *fields) {
	recorded, checksum := printable(f, "file"), f.number("checksum")
	found, changed := findSource(recorded, checksum, filepath.Dir(p.Name))
	p.sources[recorded] = found
	if changed {
		p.note("%s has changed since the recording, so the lines quoted from it may be the wrong ones", found)
	}
}

func (p *recordedParser) frame(f *fields) {
	declaration(f, "frame", len(p.frames)+1)
	frame := callstack.Frame{
		Object: printable(f, "object"), Offset: f.number("offset"),
		Function: printable(f, "function"), File: printable(f, "file"), Line: f.small("line"),
	}
	frame.File = cmp.Or(p.sources[frame.File], frame.File)
	p.frames = append(p.frames, frame)
}

func (p *recordedParser) stack(f *fields) {
	declaration(f, "stack", len(p.stacks.list))
	var numbers []int32
	for f.more() && f.err == nil {
		numbers = append(numbers, int32(reference(f, "frame", 1, len(p.frames))))
	}
	if f.err != nil {
		return
	}
	frames := p.frames // another goroutine will ask, while p.frames grows
	p.stacks.add(func(stack callstack.Stack) callstack.Stack {
		stack = slices.Grow(stack, len(numbers))
		for _, n := range numbers {
			stack = append(stack, frames[n-1])
		}
		return stack
	})
}

func (p *recordedParser) process(f *fields) {
	number := len(p.processes) + 1
	declaration(f, "process", number)
	process := Process{PID: f.small("PID")}
	parent := reference(f, "parent process", 0, number-1)
	process.Command, process.Ending = printable(f, "command"), printable(f, "ending")
	if parent != 0 {
		process.Parent = p.processes[parent-1].PID
	}
	p.processes = append(p.processes, process)
}

func (p *recordedParser) exec(command string) {
	if p.speaker != 0 {
		p.processes[p.speaker-1].Command = words.Printable(command)
		p.push(Exec).process = p.speaker - 1
	}
}

func (p *recordedParser) finish() error {
	if !p.ended {
		p.note(`the recording has no "end" line, so calls are missing, and blocks that seem leaked may have been freed`)
	}
	return nil
}
