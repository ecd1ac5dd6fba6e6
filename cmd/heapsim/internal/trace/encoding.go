package trace

import (
	"encoding/binary"
	"math/bits"
)

// A usual call is a malloc, a sound free or a sound realloc, whose numbers fit these
// fields of one word. Each constant is the lowest bit of its field.
const (
	unusualBit = 0 // clear
	freeBit    = 1 // which is also the Pointer of a malloc or a free: Null or Live
	stepAt     = 2 // from the line of the call before
	familyAt   = 4
	stackAt    = 6
	slotAt     = 26
	sizeAt     = 50
)

// reallocFamily is no family. It marks a realloc, whose word is that of a malloc of
// its result. The slot of its argument follows in a second word.
const reallocFamily = NewArray + 1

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
		isFree, family, slot := uint64(c.Pointer), c.Family, uint64(c.Block|c.Result)
		if c.Op == Realloc && c.Pointer == Live && c.Family == 0 {
			isFree, family, slot = 0, reallocFamily, uint64(c.Result)
		} else if c.Op != Malloc && (c.Op != Free || c.Pointer != Live) {
			return calls[i:]
		}
		step, stack := uint64(c.Line-e.line), uint64(c.Stack)
		if slot == 0 || step>>(familyAt-stepAt)|stack>>(slotAt-stackAt)|slot>>(sizeAt-slotAt)|c.Size>>(64-sizeAt) != 0 {
			return calls[i:]
		}
		word := isFree<<freeBit | step<<stepAt | uint64(family)<<familyAt | stack<<stackAt | slot<<slotAt | c.Size<<sizeAt
		e.bytes, e.line = binary.LittleEndian.AppendUint64(e.bytes, word), c.Line
		if family == reallocFamily {
			e.bytes = binary.LittleEndian.AppendUint64(e.bytes, uint64(c.Block))
		}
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
		c := &calls[i]
		if d.at == len(d.bytes) {
			return calls[:i]
		} else if d.bytes[d.at]&(1<<unusualBit) != 0 {
			d.decodeUnusual(c)
			continue
		}
		word := d.word()
		d.line += int(field(word, stepAt, familyAt))
		c.Line, c.Size, c.Stack = d.line, word>>sizeAt, StackID(field(word, stackAt, slotAt))
		// Mallocs and frees come in no order that a processor can guess, so this has no branch.
		isFree, slot := int(field(word, freeBit, stepAt)), int(field(word, slotAt, sizeAt))
		c.Op, c.Pointer, c.Block, c.Result = Malloc+Op(isFree)*(Free-Malloc), Pointer(isFree)*Live, slot*isFree, slot*(1-isFree)
		if c.Family = Family(field(word, familyAt, stackAt)); c.Family == reallocFamily {
			c.Op, c.Pointer, c.Family, c.Block = Realloc, Live, 0, int(d.word())
		}
	}
	return calls
}

func (d *decoder) word() uint64 {
	d.at += 8
	return binary.LittleEndian.Uint64(d.bytes[d.at-8 : d.at])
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
