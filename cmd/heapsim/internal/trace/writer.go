package trace

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
)

// A RecordedCall is a call as a real program made it.
type RecordedCall struct {
	Op         Op
	Family     Family
	Unfinished bool // the program ended inside it
	Stack      StackID
	Argument   uint64 // the pointer, count or alignment, if the call has one
	Size       uint64
	Result     uint64
}

// A Writer writes a recording as it goes. It holds back errors until End.
type Writer struct {
	out    *bufio.Writer
	packed bool
	packer packer

	processes, frames, stacks int
	speaker                   int
	sources                   map[string]string // the full path of each one declared
}

// NewWriter begins a recording. Packed calls take a quarter of the room and are
// quicker to write and read, but people cannot read them.
func NewWriter(out io.Writer, packed bool) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), packed: packed, sources: map[string]string{}}
	w.line("%s %d", Magic, Version)
	return w
}

func (w *Writer) line(format string, args ...any) {
	w.endPackedLine()
	fmt.Fprintf(w.out, format+"\n", args...)
}

func (w *Writer) endPackedLine() {
	if w.packer.calls > 0 {
		_, _ = w.out.Write(w.packer.take())
	}
}

// Process declares a process, and returns its number. If it has a parent, it
// starts here with a copy of that one's blocks.
func (w *Writer) Process(pid, parent int, command string) int {
	w.processes++
	w.line(`process %d %d %d %q ""`, w.processes, pid, parent, command)
	if parent != 0 {
		w.In(parent)
		w.line("fork %d", w.processes)
	}
	return w.processes
}

// In says whose calls follow.
func (w *Writer) In(process int) {
	if w.speaker != process {
		w.speaker = process
		w.line("in %d", process)
	}
}

// Exec notes that a process has become another program.
func (w *Writer) Exec(process int, command string) {
	w.In(process)
	w.line("exec %q", command)
}

// Ended notes how a process ended.
func (w *Writer) Ended(process int, ending string) { w.line("ended %d %q", process, ending) }

// Crash notes the fault that is ending a process.
func (w *Writer) Crash(process int, c Crash) { w.line("crash %d %q %d", process, c.Message, c.Stack) }

// Frame declares a frame, and returns its number.
func (w *Writer) Frame(f callstack.Frame) int {
	file, declared := w.sources[f.File]
	if !declared && f.File != "" {
		file, _ = filepath.Abs(f.File)
		file = cmp.Or(file, f.File)
		checksum, _ := checksumOf(file)
		w.line("source %q %#x", file, checksum)
		w.sources[f.File] = file
	}
	w.frames++
	w.line("frame %d %q %#x %q %q %d", w.frames, f.Object, f.Offset, f.Function, file, f.Line)
	return w.frames
}

// Stack declares a stack of frames, innermost first.
func (w *Writer) Stack(frames []int) StackID {
	w.endPackedLine()
	w.stacks++
	line := appendDecimal(append(w.out.AvailableBuffer(), "stack"...), uint64(w.stacks))
	for _, frame := range frames {
		line = appendDecimal(line, uint64(frame))
	}
	_, _ = w.out.Write(append(line, '\n'))
	return StackID(w.stacks)
}

// Call writes a call. It does without fmt, which would take most of the time.
func (w *Writer) Call(c *RecordedCall) {
	if w.packed && !c.Unfinished {
		if w.packer.add(c); w.packer.calls == callsPerLine {
			w.endPackedLine()
		}
		return
	}
	w.endPackedLine()
	line := append(w.out.AvailableBuffer(), c.Op.String()...)
	switch c.Op {
	case Realloc, Free:
		line = appendAddress(line, c.Argument)
	case Calloc, Memalign:
		line = appendDecimal(line, c.Argument)
	}
	if c.Op != Free {
		if line = appendDecimal(line, c.Size); c.Unfinished {
			line = append(line, " ?"...)
		} else {
			line = appendAddress(line, c.Result)
		}
	}
	if line = appendDecimal(line, uint64(c.Stack)); c.Family != 0 {
		line = append(append(line, ' '), familyNames[c.Family]...)
	}
	_, _ = w.out.Write(append(line, '\n'))
}

// End writes the last line, and returns the first error that there was.
func (w *Writer) End() error {
	w.line("end")
	return w.out.Flush()
}

func appendDecimal(line []byte, n uint64) []byte { return strconv.AppendUint(append(line, ' '), n, 10) }

func appendAddress(line []byte, address uint64) []byte {
	return strconv.AppendUint(append(line, " 0x"...), address, 16)
}
