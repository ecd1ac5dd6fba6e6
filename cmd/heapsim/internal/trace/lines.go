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
	buffer  []byte
	unread  []byte // the end of buffer's contents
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

// fill reads until there are at least want bytes unread, or no more to be had.
func (l *lines) fill(want int) {
	l.buffer = append(l.buffer[:0], l.unread...)
	for len(l.buffer) < want && l.err == nil {
		var more []byte
		more, l.err = l.source.next()
		l.buffer = append(l.buffer, more...)
	}
	l.unread = l.buffer
}

// next returns a line, and whether it ended in a newline. After the last line
// it returns io.EOF.
func (l *lines) next() (line []byte, terminated bool, err error) {
	for {
		if end := bytes.IndexByte(l.unread, '\n'); end >= 0 {
			line, l.unread = l.unread[:end], l.unread[end+1:]
			return line, true, nil
		}
		switch {
		case len(l.unread) > l.longest:
			return nil, false, errLongLine
		case l.err == nil:
			l.fill(len(l.unread) + max(len(l.unread), HeadSize))
		case len(l.unread) > 0 && errors.Is(l.err, io.EOF):
			line, l.unread = l.unread, nil
			return line, false, nil
		default:
			return nil, false, l.err
		}
	}
}

// failureAhead drops the rest of the text, or a gigabyte of it, and returns the
// error that reading it gives, if any.
func (l *lines) failureAhead() error {
	for dropped := 0; l.err == nil && dropped < 1<<30; dropped += len(l.unread) {
		l.unread, l.err = l.source.next()
	}
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}
