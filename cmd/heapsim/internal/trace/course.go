package trace

import (
	"bytes"
	"errors"
	"fmt"
)

// A malloc lab header is four numbers. The dialects differ in the first and
// the last, but all have the number of calls third, and nothing else is needed.
const (
	headerLength = 4
	headerCalls  = 2
)

// courseParser reads the traces that courses hand out: "a ID SIZE",
// "r ID SIZE", "f ID" and "w ID SIZE", perhaps after a header.
type courseParser struct {
	*Reader
	header   []uint64
	calls    uint64
	lastSize uint64
}

func (p *courseParser) parse(line []byte) error {
	if comment := bytes.IndexByte(line, '#'); comment >= 0 {
		if line = line[:comment]; len(line) == 0 {
			return nil
		}
	}
	f := fields{rest: line}
	if isDigit(line[0]) && p.calls == 0 && len(p.header) < headerLength {
		p.header = append(p.header, f.number("header value"))
		return f.end()
	}
	if err := p.checkHeader(); err != nil {
		return err
	}

	var op Op
	switch word := f.word(); string(word) {
	case "a":
		op = Malloc
	case "r":
		op = Realloc
	case "f":
		op = Free
	case "w":
		op = Write
	default:
		return fmt.Errorf("unknown call %s; expected a, r, f or w", quote(word))
	}
	p.calls++
	if op == Free && f.skip("-1") {
		if err := f.end(); err != nil {
			return err
		}
		p.push(Free)
		return nil
	}
	id := f.number("id")
	if op != Free && (op != Malloc || f.more()) {
		p.lastSize = f.number("size")
	}
	if err := f.end(); err != nil {
		return err
	}
	p.apply(op, id, p.lastSize)
	return nil
}

// apply queues a call. An id that is not live stands for NULL, so there are
// no stale pointers here, and a freed id is forgotten at once.
func (p *courseParser) apply(op Op, id, size uint64) {
	var n int32
	if op != Malloc {
		n = p.blocks.byName.get(id)
	}
	if op == Write && n == 0 {
		return
	}
	c := p.push(op)
	if n != 0 {
		c.Pointer, c.Block = Live, int(n)
	}
	if op != Free {
		c.Size = size
	}
	switch {
	case op == Write, op == Free && n == 0:
	case n == 0:
		c.Result = int(p.blocks.create(id, size))
	case c.Size == 0:
		p.blocks.byName.remove(id)
		p.blocks.release(n)
	default:
		c.Result = c.Block
	}
}

func (p *courseParser) checkHeader() error {
	if n := len(p.header); n != 0 && n != headerLength {
		return fmt.Errorf("the header has %d of its %d numbers", n, headerLength)
	}
	return nil
}

func (p *courseParser) finish() error {
	switch {
	case len(p.header) == 0 && p.calls == 0:
		return errors.New("the trace is empty")
	case len(p.header) == headerLength && p.header[headerCalls] != p.calls:
		p.note("the header says %d calls, but the trace has %d; every line is used", p.header[headerCalls], p.calls)
	}
	return p.checkHeader()
}
