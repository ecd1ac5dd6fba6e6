package trace

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A kept call is a byte for its kind and its pointer's, two bytes with the
// lengths of four numbers, and those numbers: its stack and family, its two slots
// and its size. Varints would be as short, but cost a mispredicted branch each.
//
// An unusual call has more, as varints: the step from the last line, if that is
// not 1, and the other fields.
const (
	unusualFlag   = 1 << 7
	longestUsual  = 3 + 4*8
	decodingSlack = 8 // a number is read as a whole word, and then cut
)

type encoder struct {
	bytes []byte
	line  int
}

func (e *encoder) add(c *Call) {
	start := len(e.bytes)
	if cap(e.bytes)-start < longestUsual {
		e.bytes = slices.Grow(e.bytes, longestUsual)
	}
	out := e.bytes[start : start+longestUsual]
	at, lengths := 3, 0
	put := func(number uint64, place int) {
		binary.LittleEndian.PutUint64(out[at:], number)
		length := (bits.Len64(number) + 7) / 8
		at, lengths = at+length, lengths|length<<(4*place)
	}
	put(uint64(c.Stack)<<familyBits|uint64(c.Family), 0)
	put(uint64(c.Block), 1)
	put(uint64(c.Result), 2)
	put(c.Size, 3)
	out[0], out[1], out[2] = byte(c.Op)|byte(c.Pointer)<<4, byte(lengths), byte(lengths>>8)
	e.bytes = e.bytes[:start+at]
	if c.Line != e.line+1 || c.Count|c.Align|c.Address|c.Offset|c.returned != 0 || c.Failed || c.Unfinished {
		out[0] |= unusualFlag
		e.addUnusual(c)
	}
	e.line = c.Line
}

func (c *Call) rareNumbers() [5]*uint64 {
	return [...]*uint64{&c.Count, &c.Align, &c.Address, &c.Offset, &c.returned}
}

// The byte that says which rare numbers follow has these above it.
const (
	failedFlag = 1 << (5 + iota)
	unfinishedFlag
)

func (e *encoder) addUnusual(c *Call) {
	flags := len(e.bytes)
	e.bytes = binary.AppendVarint(append(e.bytes, 0), int64(c.Line-e.line))
	for i, number := range c.rareNumbers() {
		if *number != 0 {
			e.bytes = binary.AppendUvarint(e.bytes, *number)
			e.bytes[flags] |= 1 << i
		}
	}
	if c.Failed {
		e.bytes[flags] |= failedFlag
	}
	if c.Unfinished {
		e.bytes[flags] |= unfinishedFlag
	}
}

// decode appends the calls in bytes, which has decodingSlack more in its capacity.
func decode(bytes []byte, calls []Call) []Call {
	at, line := 0, 0
	get := func(length byte) uint64 {
		number := binary.LittleEndian.Uint64(bytes[at:at+8]) & (1<<(8*length) - 1)
		at += int(length)
		return number
	}
	for at < len(bytes) {
		kind, low, high := bytes[at], bytes[at+1], bytes[at+2]
		at += 3
		calls = append(calls, Call{})
		c := &calls[len(calls)-1]
		c.Op, c.Pointer, c.Line = Op(kind&0xF), Pointer(kind>>4&7), line+1
		origin := get(low & 0xF)
		c.Stack, c.Family = StackID(origin>>familyBits), Family(origin%(1<<familyBits))
		c.Block, c.Result, c.Size = int(get(low>>4)), int(get(high&0xF)), get(high>>4)
		if kind&unusualFlag != 0 {
			at += decodeUnusual(bytes[at:], c)
		}
		line = c.Line
	}
	return calls
}

func decodeUnusual(bytes []byte, c *Call) (length int) {
	flags := bytes[0]
	step, n := binary.Varint(bytes[1:])
	c.Line, length = c.Line-1+int(step), 1+n
	for i, number := range c.rareNumbers() {
		if flags&(1<<i) != 0 {
			*number, n = binary.Uvarint(bytes[length:])
			length += n
		}
	}
	c.Failed, c.Unfinished = flags&failedFlag != 0, flags&unfinishedFlag != 0
	return length
}
