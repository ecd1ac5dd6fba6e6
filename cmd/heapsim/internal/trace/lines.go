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
	source  io.Reader
	longest int
	buffer  []byte
	unread  []byte // the end of buffer's contents
	err     error  // why source has no more
}

// fill reads until there are at least want bytes unread, or no more to be had.
func (l *lines) fill(want int) {
	l.buffer = slices.Grow(l.buffer[:0], want)
	l.buffer = append(l.buffer, l.unread...)
	for len(l.buffer) < want && l.err == nil {
		var n int
		n, l.err = l.source.Read(l.buffer[len(l.buffer):cap(l.buffer)])
		l.buffer = l.buffer[:len(l.buffer)+n]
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
