package trace

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// A "calls" line holds many calls as one run of numbers, and a number is a run
// of letters, five bits in each. An address is written as its distance from the
// one before, which is short, and repeats when the program does.
const (
	callsPerLine = 256

	firstLetter = '0'
	digitBits   = 5
	more        = 1 << digitBits // set in each letter of a number but its last

	opBits        = 3
	familyBits    = 2
	alignmentBits = 4 // the low bits of most addresses are 0, so they go last
)

// A packer builds one line.
type packer struct {
	line     []byte
	calls    int
	previous uint64
}

func (p *packer) add(c *RecordedCall) {
	line := p.line
	if p.calls == 0 {
		line = append(line, "calls "...)
	}
	line = appendPacked(line, (uint64(c.Stack)<<familyBits|uint64(c.Family))<<opBits|uint64(c.Op-Malloc))
	switch c.Op {
	case Realloc, Free:
		line = appendPacked(line, p.distance(c.Argument))
	case Calloc, Memalign:
		line = appendPacked(line, c.Argument)
	}
	if c.Op != Free {
		line = appendPacked(appendPacked(line, c.Size), p.distance(c.Result))
	}
	p.line = line
	p.calls++
}

// distance puts the sign in the lowest bit, so that a short step back is short too.
func (p *packer) distance(address uint64) uint64 {
	address = bits.RotateLeft64(address, -alignmentBits)
	step := int64(address - p.previous)
	p.previous = address
	return uint64(step<<1 ^ step>>63)
}

func appendPacked(line []byte, n uint64) []byte {
	for ; n >= more; n >>= digitBits {
		line = append(line, firstLetter+more+byte(n%more))
	}
	return append(line, firstLetter+byte(n))
}

// take returns the line, which is valid until the next call is added.
func (p *packer) take() []byte {
	line := p.line
	*p = packer{line: line[:0]}
	return append(line, '\n')
}

var errPacked = errors.New("the packed calls are damaged or cut short")

// unpack appends the calls of one line, or none after an error. So many stacks
// have been declared.
func unpack(calls []Call, text []byte, stacks int) ([]Call, error) {
	all, u := calls, unpacker{text: text, damaged: len(text) == 0}
	for u.at < len(text) && !u.damaged {
		head := u.number()
		op, family, stack := Malloc+Op(head%(1<<opBits)), Family(head>>opBits%(1<<familyBits)), head>>(opBits+familyBits)
		if op > Free || family > NewArray || stack > math.MaxInt32 {
			return calls, errPacked
		} else if int(stack) >= stacks {
			return calls, fmt.Errorf("stack %d has not been declared", stack)
		}
		all = append(all, Call{})
		c := &all[len(all)-1]
		switch c.Op, c.Family, c.Stack = op, family, StackID(stack); c.Op {
		case Realloc, Free:
			c.Address = u.address(u.number())
		case Calloc:
			c.Count = u.number()
		case Memalign:
			c.Align = u.number()
		}
		if c.Op != Free {
			c.Size, c.returned = u.number(), u.address(u.number())
		}
	}
	if u.damaged {
		return calls, errPacked
	}
	return all, nil
}

// An unpacker reads the numbers of one line.
type unpacker struct {
	text     []byte
	at       int
	previous uint64
	damaged  bool
}

func (u *unpacker) address(distance uint64) uint64 {
	u.previous += distance>>1 ^ -(distance & 1)
	return bits.RotateLeft64(u.previous, alignmentBits)
}

func (u *unpacker) number() (n uint64) {
	for at, shift := u.at, uint(0); at < len(u.text) && shift < 64; at, shift = at+1, shift+digitBits {
		digit := u.text[at] - firstLetter
		n |= uint64(digit%more) << shift
		if digit < more {
			u.at = at + 1
			return n
		} else if digit >= 2*more {
			break
		}
	}
	u.damaged = true
	return 0
}
