package trace

import (
	"encoding/binary"
	"math/bits"
)

// A kept call is one word if it is a usual one: a malloc or a sound free, with
// numbers that fit these fields. Each constant is the lowest bit of its field.
const (
	unusualBit = 0 // clear
	freeBit    = 1 // which is also its Pointer: Null or Live
	stepAt     = 2 // from the line of the call before
	familyAt   = 4
	stackAt    = 6
	slotAt     = 26
	sizeAt     = 50
)

// field returns the bits of a word from low up to the next field's.
func field(word uint64, low, next int) uint64 { return word >> low % (1 << (next - low)) }

type encoder struct {
	bytes []byte
	line  int // of the latest call
}

type decoder struct {
	bytes    []byte
	at, line int
}

// addUsual adds the usual calls at the start of calls, and returns the rest.
func (e *encoder) addUsual(calls []Call) (rest []Call) {
	for i := range calls {
		c := &calls[i]
		step, stack, slot := uint64(c.Line-e.line), uint64(c.Stack), uint64(c.Block|c.Result)
		misfit := step>>(familyAt-stepAt) | stack>>(slotAt-stackAt) | slot>>(sizeAt-slotAt) | c.Size>>(64-sizeAt)
		if misfit != 0 || slot == 0 || c.Op != Malloc && (c.Op != Free || c.Pointer != Live) {
			return calls[i:]
		}
		word := uint64(c.Pointer)<<freeBit | step<<stepAt | uint64(c.Family)<<familyAt | stack<<stackAt | slot<<slotAt | c.Size<<sizeAt
		e.bytes, e.line = binary.LittleEndian.AppendUint64(e.bytes, word), c.Line
	}
	return nil
}

// An unusual call starts with two bytes, in which the unusual bit is set. They
// have its flags, and a bit for each of its numbers that is not 0. Those follow
// as varints.
const (
	failedBit = 1 + iota
	unfinishedBit
	numbersAt
	numberCount = 13
)

func (e *encoder) addUnusual(c *Call) {
	start, head := len(e.bytes), uint16(1<<unusualBit)
	e.bytes = append(e.bytes, 0, 0)
	for i, number := range &[numberCount]uint64{
		uint64(c.Op), uint64(c.Pointer), uint64(c.Family), uint64(c.Stack), uint64(c.Block), uint64(c.Result),
		c.Size, c.Count, c.Align, c.Address, c.Offset, c.returned, uint64(c.Line - e.line),
	} {
		if number != 0 {
			e.bytes, head = binary.AppendUvarint(e.bytes, number), head|1<<(numbersAt+i)
		}
	}
	if c.Failed {
		head |= 1 << failedBit
	}
	if c.Unfinished {
		head |= 1 << unfinishedBit
	}
	binary.LittleEndian.PutUint16(e.bytes[start:], head)
	e.line = c.Line
}

// decode fills calls, or as much of it as there are calls left.
func (d *decoder) decode(calls []Call) []Call {
	clear(calls)
	for i := range calls {
		c, word := &calls[i], uint64(1<<unusualBit)
		if len(d.bytes)-d.at >= 8 {
			word = binary.LittleEndian.Uint64(d.bytes[d.at:])
		} else if d.at == len(d.bytes) {
			return calls[:i]
		}
		if word&(1<<unusualBit) != 0 {
			d.decodeUnusual(c)
			continue
		}
		d.at, d.line = d.at+8, d.line+int(field(word, stepAt, familyAt))
		// Mallocs and frees come in no order that a processor can guess, so this has no branch.
		isFree, slot := int(field(word, freeBit, stepAt)), int(field(word, slotAt, sizeAt))
		c.Op, c.Pointer, c.Block, c.Result = Malloc+Op(isFree)*(Free-Malloc), Pointer(isFree)*Live, slot*isFree, slot*(1-isFree)
		c.Family, c.Stack, c.Size, c.Line = Family(field(word, familyAt, stackAt)), StackID(field(word, stackAt, slotAt)), word>>sizeAt, d.line
	}
	return calls
}

func (d *decoder) decodeUnusual(c *Call) {
	head, at := binary.LittleEndian.Uint16(d.bytes[d.at:]), d.at+2
	var n [numberCount]uint64
	for present := head >> numbersAt; present != 0; present &= present - 1 {
		number, length := binary.Uvarint(d.bytes[at:])
		n[bits.TrailingZeros16(present)], at = number, at+length
	}
	c.Op, c.Pointer, c.Family, c.Stack, c.Block, c.Result = Op(n[0]), Pointer(n[1]), Family(n[2]), StackID(n[3]), int(n[4]), int(n[5])
	c.Size, c.Count, c.Align, c.Address, c.Offset, c.returned, c.Line = n[6], n[7], n[8], n[9], n[10], n[11], d.line+int(n[12])
	c.Failed, c.Unfinished = head&(1<<failedBit) != 0, head&(1<<unfinishedBit) != 0
	d.at, d.line = at, c.Line
}
