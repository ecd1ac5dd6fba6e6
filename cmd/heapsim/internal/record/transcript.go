package record

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strconv"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/trace"
)

// A transcript is a log on its way to becoming text.
type transcript struct {
	*family
	out     *bufio.Writer
	speaker *process // named by the last "in" line
	running map[*process]*image
	calls   int

	resolver symbols.Resolver
	sites    map[callstack.Frame]site
	stacks   map[string]trace.StackID // by their frame numbers
	frames   int
}

// writeTrace turns the log of a finished command into a trace, and adds the
// counts to result.
func writeTrace(w io.Writer, log *logFile, command *exec.Cmd, result *Result) error {
	if err := log.stop(); err != nil {
		return err
	}
	family, err := readFamily(log)
	if err != nil {
		return err
	}
	if len(family.processes) == 0 {
		return fmt.Errorf("%s: nothing was recorded (%s): the program did not load the recording library; it may be set-user-ID, built for another word size or C library, or a script for a static interpreter",
			command.Args[0], result.Ending)
	}

	t := &transcript{
		family: family, out: bufio.NewWriterSize(w, 64<<10), running: map[*process]*image{},
		sites: map[callstack.Frame]site{}, stacks: map[string]trace.StackID{},
	}
	fmt.Fprintln(t.out, trace.Magic, 1)
	for _, p := range t.processes {
		ending := ""
		if p.pid == command.Process.Pid {
			ending = result.Ending
		}
		fmt.Fprintf(t.out, "process %d %d %d %q %q\n", p.number, p.pid, p.parent, p.command, ending)
	}
	if err := log.each(t.add); err != nil {
		return err
	}
	if last := t.running[t.processes[0]]; last != nil && last.exit == nil && command.ProcessState.Exited() {
		result.Warning = "the recording did not see the program exit; if it runs another that is static or set-user-ID, or clears LD_PRELOAD first, that one's calls are missing"
	}
	for _, number := range slices.Sorted(maps.Keys(t.images)) {
		t.finish(t.images[number])
	}
	if !log.overflowed {
		fmt.Fprintln(t.out, "end")
	}
	result.Calls, result.Processes = t.calls, len(t.processes)
	return t.out.Flush()
}

func (t *transcript) add(e *entry) {
	for len(t.forks) > 0 && t.forks[0].forkedAt <= e.at {
		t.fork(t.forks[0])
		t.forks = t.forks[1:]
	}
	img := t.images[e.image]
	if img == nil {
		return
	}
	switch e.kind {
	case kindStart:
		t.start(img)
	case kindMapping:
		img.mapped(mapping{start: e.a, end: e.b, base: e.c, path: e.text()})
	case kindExiting:
		if img.exit == nil {
			img.exit = &exit{released: map[uint64]bool{}}
		}
	case kindReturn:
		t.resume(img, func(c call) bool { return c.at == e.a })
	case kindMalloc, kindCalloc, kindRealloc, kindMemalign, kindFree, kindCleanup:
		t.place(img, call{*e, t.stack(img, e.tail)})
	}
}

func (t *transcript) fork(child *image) {
	t.speak(child.parent)
	fmt.Fprintln(t.out, "fork", child.process.number)
}

func (t *transcript) start(img *image) {
	if img.parent != nil {
		img.mappings = slices.Clone(img.parent.mappings)
	}
	if img.execed {
		t.finish(t.running[img.process])
		t.speak(img)
		fmt.Fprintf(t.out, "exec %q\n", img.command)
	}
	t.running[img.process] = img
}

func (t *transcript) speak(img *image) {
	if t.speaker != img.process {
		t.speaker = img.process
		fmt.Fprintln(t.out, "in", t.speaker.number)
	}
}

// writeCall does without fmt, which would take most of the time.
func (t *transcript) writeCall(img *image, c call) {
	t.speak(img)
	t.calls++
	line := t.out.AvailableBuffer()
	switch c.kind {
	case kindMalloc:
		line = append(line, "malloc"...)
	case kindCalloc:
		line = appendNumber(append(line, "calloc"...), c.a)
	case kindMemalign:
		line = appendNumber(append(line, "memalign"...), c.a)
	case kindRealloc:
		line = appendAddress(append(line, "realloc"...), c.a)
	default:
		line = appendAddress(append(line, "free"...), c.a)
	}
	if c.kind < kindFree {
		if line = appendNumber(line, c.b); c.state == stateCalled {
			line = append(line, " ?"...)
		} else {
			line = appendAddress(line, c.c)
		}
	}
	_, _ = t.out.Write(append(appendNumber(line, uint64(c.stack)), '\n')) // Flush reports errors
}

func appendNumber(line []byte, n uint64) []byte {
	return strconv.AppendUint(append(line, ' '), n, 10)
}

func appendAddress(line []byte, address uint64) []byte {
	return strconv.AppendUint(append(line, " 0x"...), address, 16)
}
