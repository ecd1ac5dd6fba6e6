package trace

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/symbols"
)

// mtraceParser reads glibc's log: "@ CALLER", then a sign and its operands.
type mtraceParser struct {
	*Reader
	callers map[string]StackID
	runtime []bool // by StackID: whether the caller is the C or C++ library
	highest uint64 // of the addresses allocated so far

	// A realloc is "< OLD" on one line and "> NEW SIZE" on the next.
	movingFrom uint64
	movingLine int // 0 unless between the two
}

func newMtraceParser(r *Reader) *mtraceParser {
	p := &mtraceParser{Reader: r, callers: map[string]StackID{}, runtime: []bool{false}}
	r.blocks.predatesTrace = p.predatesTrace
	return p
}

func (p *mtraceParser) parse(line []byte) error {
	err := p.parseCall(line)
	if err != nil && p.unterminated && errors.Is(err, errMissing) {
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
	case '@':
		// The caller ends at the last bracket, since a path may hold anything.
		end := bytes.LastIndexByte(line, ']')
		if end < 0 {
			return fmt.Errorf("the caller's [address] %w", errMissing)
		}
		if stack, err = p.caller(trimLeft(line[1 : end+1])); err != nil {
			return err
		}
		line = trimLeft(line[end+1:])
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
		return fmt.Errorf("unknown call %s; expected +, -, <, > or !", quote(sign))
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
	c.Address, c.Size, c.Stack = given, size, stack
	if p.movingLine != 0 {
		c.Line, p.movingLine = p.movingLine, 0
	}
	p.blocks.resolve(c, result)
	p.highest = max(p.highest, result)
	return nil
}

// address reads a pointer as printf writes it. On a last line with no newline,
// one that is much shorter than the others has lost its end.
func (p *mtraceParser) address(f *fields) uint64 {
	if f.skip("(nil)") {
		return 0
	}
	if !p.unterminated {
		return f.number("address")
	}
	var address uint64
	if !f.skip("0x") {
		address = f.number("address")
	}
	if f.err == nil && !f.more() && address <= p.highest>>3 && p.blocks.byName[address] == 0 {
		f.err = fmt.Errorf("the end of the address %w", errMissing)
	}
	return address
}

// caller interns "OBJECT:(SYMBOL+OFF)[0xOFFSET]", of which only the part in
// square brackets is always there.
func (p *mtraceParser) caller(text []byte) (StackID, error) {
	if id, ok := p.callers[string(text)]; ok {
		return id, nil
	}
	open := bytes.LastIndexByte(text, '[')
	f := fields{rest: text[open+1 : len(text)-1]}
	var frame symbols.Frame
	if !f.skip("(nil)") {
		frame.Offset = f.number("caller's address")
	}
	if open < 0 || f.end() != nil {
		return 0, fmt.Errorf("the caller %s does not end in an [address]", quote(text))
	}
	object := text[:open]
	if paren := bytes.LastIndexByte(object, '('); paren >= 0 && bytes.HasSuffix(object, []byte(")")) {
		symbol := object[paren+1:]
		frame.Symbol = string(symbol[:max(0, bytes.LastIndexAny(symbol, "+-"))])
		object = object[:paren]
	}
	frame.Object = string(bytes.TrimSuffix(object, []byte(":")))

	id := p.stacks.add(func() symbols.Stack { return p.stacks.resolver.Resolve(frame) })
	p.callers[string(text)] = id
	p.runtime = append(p.runtime, frame.InRuntime())
	return id, nil
}

// predatesTrace guesses whether an unknown address is a block from before the
// program called mtrace(). Such a block is aligned, and is either the
// library's own, or lower in the heap than the newest, or mapped directly.
func (p *mtraceParser) predatesTrace(c *Call) bool {
	const alignment, pageSize, mappedOffset = 8, 4096, 16
	return c.Address%alignment == 0 &&
		(p.runtime[c.Stack] || p.highest == 0 || c.Address < p.highest || c.Address%pageSize == mappedOffset && c.Address>>32 != 0)
}

func (p *mtraceParser) finish() error {
	if p.movingLine != 0 {
		p.note("the log stops in the middle of the realloc on line %d, which is left out", p.movingLine)
	}
	return nil
}
