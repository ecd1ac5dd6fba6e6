package script

import (
	"bytes"

	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/tracker"
)

// The functions that read and write memory.

func (c *invocation) read(op machine.Op, p tracker.Ptr, size uint64) *machine.Result {
	call := c.begin(op)
	call.Ptr, call.Size = p, size
	if size > bytesPerStep && c.err == nil {
		if _, unmapped := c.in.machine.Heap.Bytes(p.Addr(), size); unmapped == nil {
			c.err = c.in.reserve(2 * float64(size)) // as a slice, and again as a value
		}
	}
	return c.do()
}

func (c *invocation) write(op machine.Op, p tracker.Ptr, data []byte) {
	call := c.begin(op)
	call.Ptr, call.Data, call.Size = p, data, uint64(len(data))
	c.do()
}

func reader(op machine.Op) func(*invocation) starlark.Value {
	return func(c *invocation) starlark.Value { return starlark.Bytes(c.read(op, c.pointer(0), c.size(1)).Data) }
}

func writer(op machine.Op) func(*invocation) starlark.Value {
	return func(c *invocation) starlark.Value {
		c.write(op, c.pointer(0), c.data(1))
		return starlark.None
	}
}

func (in *Interpreter) wordSize() uint64 { return in.machine.Heap.Layout().Word }

func readPtr(c *invocation) starlark.Value {
	return &pointer{Ptr: c.read(machine.ReadPtr, c.pointer(0), c.in.wordSize()).Ptr, in: c.in}
}

func readWord(c *invocation) starlark.Value {
	return starlark.MakeUint64(uint64(c.read(machine.ReadPtr, c.pointer(0), c.in.wordSize()).Ptr.Addr()))
}

func writeWord(c *invocation) starlark.Value {
	call := c.begin(machine.WritePtr)
	call.Ptr, call.From, call.Size = c.pointer(0), c.pointer(1), c.in.wordSize()
	if uint64(call.From.Addr()) > c.in.maxWord {
		c.fail("%v does not fit in a word of %d bits", call.From, 8*call.Size)
	}
	c.do()
	return starlark.None
}

func memset(c *invocation) starlark.Value {
	call := c.begin(machine.Memset)
	call.Ptr, call.Size = c.pointer(0), c.size(2)
	if text, ok := starlark.AsString(c.args[1]); ok && len(text) == 1 {
		call.Value = int64(text[0])
	} else {
		call.Value = int64(byte(c.size(1)))
	}
	c.do()
	return c.args[0]
}

func memcpy(c *invocation) starlark.Value {
	if isAddress(c.args[1]) {
		call := c.begin(machine.Memcpy)
		call.Ptr, call.From, call.Size = c.pointer(0), c.pointer(1), c.size(2)
		c.do()
		return c.args[0]
	}
	data, size := c.data(1), c.size(2)
	if _, isString := c.args[1].(starlark.String); isString {
		data = append(data, 0)
	}
	if size > uint64(len(data)) {
		c.fail("the source has %d bytes, not %d", len(data), size)
		return nil
	}
	c.write(machine.Write, c.pointer(0), data[:size])
	return c.args[0]
}

func strcpy(c *invocation) starlark.Value {
	c.write(machine.Write, c.pointer(0), append(c.text(1), 0))
	return c.args[0]
}

func strlen(c *invocation) starlark.Value { return starlark.MakeInt(len(c.text(0))) }

// text returns an argument that is a C string, without its NUL. One in the heap
// is read with the NUL, so that a missing one is an overrun.
func (c *invocation) text(i int) []byte {
	var data []byte
	if isAddress(c.args[i]) {
		p := c.pointer(i)
		data = c.read(machine.Read, p, c.in.machine.StringLength(p)+1).Data
	} else {
		data = c.data(i)
	}
	text, _, _ := bytes.Cut(data, []byte{0})
	return text
}

func isAddress(value starlark.Value) bool { return is[*pointer](value) || is[starlark.Int](value) }
