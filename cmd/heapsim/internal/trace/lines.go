package trace

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

var errLongLine = errors.New("line too long")

// lines cuts text into lines. It stands in for bufio.Scanner, which costs as
// much for each line as parsing it does, and cannot show the start of the text.
type lines struct {
	source  ahead[byte] // unpacking takes as long as parsing, so they run side by side
	longest int
	unread  []byte // of the source's latest buffer
	joined  []byte // a line that spans buffers
	err     error  // why source has no more
}

func newLines(text io.Reader, longest int) lines {
	return lines{longest: longest, source: ahead[byte]{fill: func(buffer []byte) (_ []byte, err error) {
		buffer = slices.Grow(buffer, 2*HeadSize)
		for n := 0; len(buffer) < cap(buffer) && err == nil; buffer = buffer[:len(buffer)+n] {
			n, err = text.Read(buffer[len(buffer):cap(buffer)])
		}
		return buffer, err
	}}}
}

// fill replaces the unread text by the next buffer. Each but the last has over HeadSize bytes.
func (l *lines) fill() { l.unread, l.err = l.source.next() }

// next returns a line, and whether it ended in a newline. After the last line
// it returns io.EOF.
func (l *lines) next() (line []byte, terminated bool, err error) {
	if end := bytes.IndexByte(l.unread, '\n'); end >= 0 {
		line, l.unread = l.unread[:end], l.unread[end+1:]
		return line, true, nil
	}
	for line = l.joined[:0]; ; l.fill() {
		part, rest, found := bytes.Cut(l.unread, []byte("\n"))
		line = append(line, part...)
		switch l.joined, l.unread = line, rest; {
		case found:
			return line, true, nil
		case len(line) > l.longest:
			return nil, false, errLongLine
		case len(line) > 0 && errors.Is(l.err, io.EOF):
			return line, false, nil
		case l.err != nil:
			return nil, false, l.err
		}
	}
}

// failureAhead drops the rest of the text, or a gigabyte of it, and returns the
// error that reading it gives, if any.
func (l *lines) failureAhead() error {
	for dropped := 0; l.err == nil && dropped < 1<<30; dropped += len(l.unread) {
		l.fill()
	}
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}
