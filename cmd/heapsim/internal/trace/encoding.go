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
const unusualFlag = 1 << 7

// A window has room for the usual part of a call, though each number is moved as
// a whole word. Its fixed size spares the checks of bounds.
type window [40]byte

// put writes a number at an offset, and returns how many bytes it needs.
func (w *window) put(at uint, number uint64) uint {
	binary.LittleEndian.PutUint64(w[at%32:], number)
	return uint(bits.Len64(number)+7) / 8
}

func (w *window) get(at, length uint) uint64 {
	return binary.LittleEndian.Uint64(w[at%32:]) & lowBytes[length%16]
}

var lowBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

type encoder struct {
	bytes []byte
	line  int
}

func (e *encoder) add(c *Call) {
	start := len(e.bytes)
	if cap(e.bytes)-start < len(window{}) {
		e.bytes = slices.Grow(e.bytes, len(window{}))
	}
	out := (*window)(e.bytes[start : start+len(window{})])
	origin := out.put(3, uint64(c.Stack)<<familyBits|uint64(c.Family))
	block := out.put(3+origin, uint64(c.Block))
	result := out.put(3+origin+block, uint64(c.Result))
	size := out.put(3+origin+block+result, c.Size)
	out[0], out[1], out[2] = byte(c.Op)|byte(c.Pointer)<<4, byte(origin|block<<4), byte(result|size<<4)
	e.bytes = e.bytes[:start+int(3+origin+block+result+size)]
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

// decode appends the calls in bytes, which has a window more in its capacity.
func decode(bytes []byte, calls []Call) []Call {
	for at, line := 0, 0; at < len(bytes); {
		in := (*window)(bytes[at : at+len(window{})])
		kind, origin, block, result, size := in[0], uint(in[1]%16), uint(in[1]/16), uint(in[2]%16), uint(in[2]/16)
		calls = append(calls, Call{})
		c := &calls[len(calls)-1]
		c.Op, c.Pointer, c.Line = Op(kind&0xF), Pointer(kind>>4&7), line+1
		c.Stack, c.Family = StackID(in.get(3, origin)>>familyBits), Family(in.get(3, origin)%(1<<familyBits))
		c.Block = int(in.get(3+origin, block))
		c.Result = int(in.get(3+origin+block, result))
		c.Size = in.get(3+origin+block+result, size)
		if at += int(3 + origin + block + result + size); kind&unusualFlag != 0 {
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
