package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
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
	deadIDs  lineCount // frees and writes of an id that is not live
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
		p.push(Free).Pointer = Untraced
		return nil
	}
	id := f.number("id")
	if op != Free && (op != Malloc || f.more()) {
		p.lastSize = f.number("size")
	}
	if err := f.end(); err != nil {
		return err
	}
	c := p.push(op)
	c.Address = bits.RotateLeft64(id, alignmentBits) // spaced as addresses are, to suit the index
	if op != Free {
		c.Size = p.lastSize
	}
	return nil
}

// resolve takes an id that is not live for NULL, so there are no stale pointers
// here, and a freed id is forgotten at once.
func (p *courseParser) resolve(b *blocks, calls []Call) []Call {
	if b.resolveAll(calls, p.resolveCall); p.deadIDs.count == 0 {
		return calls
	}
	return slices.DeleteFunc(calls, func(c Call) bool { return c.Op == Write && c.Pointer == Null })
}

func (p *courseParser) resolveCall(b *blocks, c *Call) {
	if c.Pointer == Untraced { // "f -1"
		c.Pointer = Null
		return
	}
	id, n := c.Address, int32(0)
	if c.Address = 0; c.Op != Malloc {
		n = b.named(id)
	}
	if n != 0 {
		c.Pointer, c.Block = Live, int(n)
	}
	switch {
	case n == 0 && (c.Op == Free || c.Op == Write):
		p.deadIDs.add(c.Line)
	case n == 0:
		n, _ = b.allocate(id, c.Size)
		c.Result = int(n)
	case c.Op == Write:
	case c.Size == 0:
		b.forget(n)
	default:
		c.Result = c.Block
	}
}

func (p *courseParser) lastCalls(b *blocks) []Call {
	if p.deadIDs.count > 0 {
		b.note("an id that is not live is freed or written on %s, first on line %d; such a free is taken for free(NULL), and such a write is left out",
			words.Count(p.deadIDs.count, "line"), p.deadIDs.first)
	}
	return nil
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
