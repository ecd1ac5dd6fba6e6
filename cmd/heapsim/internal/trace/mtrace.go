package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
)

// mtraceParser reads glibc's log: "@ CALLER", then a sign and its operands.
type mtraceParser struct {
	*Reader
	callers callers
	lengths uint32 // has a bit for the number of digits in each address allocated so far

	// A realloc is "< OLD" on one line and "> NEW SIZE" on the next.
	movingFrom uint64
	movingLine int // 0 unless between the two
}

func newMtraceParser(r *Reader) *mtraceParser {
	p := &mtraceParser{Reader: r, callers: callers{reader: r, list: make([]caller, 1), byText: map[string]StackID{}}}
	r.excused = p.predatesTrace
	return p
}

func (p *mtraceParser) parse(line []byte) error {
	err := p.parseCall(line)
	if err == nil {
		p.parseUsual()
	} else if p.unterminated && errors.Is(err, errMissing) {
		p.note("the log stops in the middle of line %d, as it does when a program crashes; its last calls are missing", p.line)
		p.movingLine = 0
		return nil
	}
	return err
}

func (p *mtraceParser) parseCall(line []byte) (err error) {
	var stack StackID
	switch line[0] {
	case '=', '#':
		return nil
	case '+', '-', '!', '<', '>':
	case '@':
		stack, line, err = p.callers.cut(trimLeft(line[1:]))
	default:
		if bytes.IndexByte(line, '[') >= 0 { // a caller without its "@"
			stack, line, err = p.callers.cut(line)
		}
	}
	if err != nil {
		return err
	}

	f := fields{rest: line}
	sign := f.word()
	if len(sign) == 0 {
		return fmt.Errorf("the call %w", errMissing)
	}
	var address, size uint64
	switch string(sign) {
	case "+", "!", ">":
		address, size = p.address(&f), p.number(&f, "size")
	case "-", "<":
		address = p.address(&f)
	default:
		return fmt.Errorf("unknown call %s; expected +, -, !, < or >", quote(sign))
	}
	switch err := f.end(); {
	case err != nil:
		return err
	case sign[0] == '>' && p.movingLine == 0:
		return errors.New(`the ">" of a realloc has no "<" before it`)
	case sign[0] != '>' && p.movingLine != 0:
		return fmt.Errorf(`expected the ">" of the realloc on line %d`, p.movingLine)
	}
	p.add(sign[0], address, size, stack)
	return nil
}

// add queues the call of a sound line, or keeps the first half of a realloc.
func (p *mtraceParser) add(sign byte, address, size uint64, stack StackID) {
	if sign == '<' {
		p.movingFrom, p.movingLine = address, p.line
		return
	}
	c := p.push(Realloc)
	switch c.Size, c.Stack = size, stack; sign {
	case '+':
		c.Op, c.returned = Malloc, address
	case '-':
		c.Op, c.Address = Free, address
	case '!': // a realloc that failed
		c.Address = address
	case '>':
		c.Address, c.returned, c.Line, p.movingLine = p.movingFrom, address, p.movingLine, 0
	}
	p.lengths |= lengthBit(c.returned)
}

func lengthBit(address uint64) uint32 { return 1 << ((bits.Len64(address) + 3) / 4) }

// number takes a "0x" that ends the log for a number that is missing.
func (p *mtraceParser) number(f *fields, what string) uint64 {
	if p.unterminated && string(f.rest) == "0x" {
		f.rest = nil
	}
	return f.number(what)
}

// address reads a pointer as printf writes it. On a last line with no newline,
// one that is shorter than others, and as long as none, has lost its end.
func (p *mtraceParser) address(f *fields) uint64 {
	if f.more() && f.rest[0] == '(' && f.skip("(nil)") {
		return 0
	}
	address := p.number(f, "address")
	if length := lengthBit(address); p.unterminated && f.err == nil && !f.more() && (address == 0 || length < p.lengths && length&p.lengths == 0) {
		f.err = fmt.Errorf("the end of the address %w", errMissing)
	}
	return address
}

// predatesTrace guesses whether an unknown address is a block from before the
// program called mtrace(). Such a block is aligned, and is either the
// library's own, or lower in the heap than the newest, or mapped directly.
func (p *mtraceParser) predatesTrace(b *blocks, c *Call) bool {
	const alignment, mappedOffset = 8, 16
	return c.Address%alignment == 0 &&
		(p.callers.list[c.Stack].inRuntime || b.highest == 0 || c.Address < b.highest || c.Address%pageSize == mappedOffset && c.Address>>32 != 0)
}

func (p *mtraceParser) finish() error {
	if p.movingLine != 0 {
		p.note("the log stops in the middle of the realloc on line %d, which is left out", p.movingLine)
	}
	return nil
}
