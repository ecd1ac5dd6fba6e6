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

// parseUsual goes on through the next lines, as long as they are mallocs and frees
// of known callers, exactly as glibc writes them. That is nearly every line.
func (p *mtraceParser) parseUsual() {
	const sign = len("@ ")
	text, at := p.lines.unread, 0
	for room := min(batchCalls-len(p.queue), p.options.MaxLines-p.line); room > 0 && p.movingLine == 0; room-- {
		line := text[at:]
		end := bytes.IndexByte(line, ']') + 1
		if end < sign || len(line)-end < len(operands{}) || end+len(operands{}) > p.options.MaxLine || string(line[:sign]) != "@ " {
			break
		}
		stack := *p.callers.recentFor(line[sign:end])
		if stack == 0 || p.callers.list[stack].text != string(line[sign:end]) {
			break
		}
		length := p.parseOperands((*operands)(line[end:]), stack)
		if length == 0 {
			break
		}
		at += end + length
	}
	p.lines.unread = text[at:]
}

// operands has room for what follows the caller in a usual line. Its fixed size
// spares the checks of bounds.
type operands [64]byte

// parseOperands queues a usual call, and returns the length of text up to the next
// line. For anything else it returns 0.
func (p *mtraceParser) parseOperands(text *operands, stack StackID) int {
	op, given, result, size := Free, uint64(0), uint64(0), uint64(0)
	address, at := text.hex(len(" +"))
	switch string(text[:2]) {
	case " -":
		given = address
	case " +":
		op, result = Malloc, address
		size, at = text.hex(at)
	default:
		return 0
	}
	if text[at] != '\n' {
		return 0
	}
	p.line++
	p.lengths |= lengthBit(result)
	c := p.push(op)
	c.Address, c.returned, c.Size, c.Stack = given, result, size, stack
	return at + 1
}

// hex reads " 0x" and a number, and returns where that ends, or 0 if there is none.
func (text *operands) hex(at int) (value uint64, end int) {
	start := at + len(" 0x")
	if at == 0 || string(text[at:start]) != " 0x" {
		return 0, 0
	}
	value, length := scanHex(text[start:])
	return value, (start + length) * min(length, 1)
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
	var op Op
	var given, result, size uint64
	switch string(sign) {
	case "+":
		op, result, size = Malloc, p.address(&f), f.number("size")
	case "-":
		op, given = Free, p.address(&f)
	case "!":
		op, given, size = Realloc, p.address(&f), f.number("size")
	case "<":
		given = p.address(&f)
	case ">":
		op, given, result, size = Realloc, p.movingFrom, p.address(&f), f.number("size")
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
	case sign[0] == '<':
		p.movingFrom, p.movingLine = given, p.line
		return nil
	}

	c := p.push(op)
	c.Address, c.returned, c.Size, c.Stack = given, result, size, stack
	if p.movingLine != 0 {
		c.Line, p.movingLine = p.movingLine, 0
	}
	p.lengths |= lengthBit(result)
	return nil
}

func lengthBit(address uint64) uint32 { return 1 << ((bits.Len64(address) + 3) / 4) }

// address reads a pointer as printf writes it. On a last line with no newline,
// one that is shorter than others, and as long as none, has lost its end.
func (p *mtraceParser) address(f *fields) uint64 {
	if f.more() && f.rest[0] == '(' && f.skip("(nil)") {
		return 0
	}
	if !p.unterminated {
		return f.number("address")
	}
	var address uint64
	if !f.skip("0x") {
		address = f.number("address")
	}
	if length := lengthBit(address); f.err == nil && !f.more() && (address == 0 || length < p.lengths && length&p.lengths == 0) {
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
