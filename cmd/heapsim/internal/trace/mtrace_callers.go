package trace

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/callstack"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// callers gives each distinct caller in an mtrace log a stack of one frame. A
// caller is "OBJECT:(SYMBOL+OFF)[0xOFFSET]", or just some of that up to the
// square brackets.
type callers struct {
	reader *Reader
	// absolute is set if a caller in the program is where the loader put it.
	absolute bool

	list   []caller // by StackID
	byText map[string]StackID
	recent [1 << recentBits]StackID // by the last bytes of their text; quicker than byText
}

const recentBits = 12

type caller struct {
	text      string
	inRuntime bool
}

// cut reads the caller at the start of line, and returns what follows it.
func (c *callers) cut(line []byte) (id StackID, rest []byte, err error) {
	end := bytes.LastIndexByte(line, ']') + 1 // a path may hold a bracket of its own
	if end == 0 {
		return 0, nil, fmt.Errorf("the caller's [address] %w", errMissing)
	}
	recent := c.recentFor(line[:end])
	if c.list[*recent].text != string(line[:end]) {
		*recent, err = c.intern(line[:end])
	}
	return *recent, trimLeft(line[end:]), err
}

// recentFor returns where the latest caller that ends as text does is noted.
func (c *callers) recentFor(text []byte) *StackID {
	if len(text) < 8 {
		return &c.recent[0]
	}
	return &c.recent[binary.LittleEndian.Uint64(text[len(text)-8:])*goldenRatio>>(64-recentBits)]
}

func (c *callers) intern(text []byte) (StackID, error) {
	if id, ok := c.byText[string(text)]; ok {
		return id, nil
	}
	frame, err := parseCaller(text)
	if err != nil {
		return 0, err
	}
	const lowestLoadAddress = 0x5000_0000 // of a position-independent program, at 32 bits
	c.absolute = c.absolute || frame.Offset >= lowestLoadAddress && !strings.Contains(frame.Object, ".so")
	var frames callstack.Stack
	id := c.reader.stacks.add(func(stack callstack.Stack) callstack.Stack {
		if frames == nil {
			frames = c.framesOf(frame)
		}
		return append(stack, frames...)
	})
	c.list = append(c.list, caller{string(text), frame.InRuntime()})
	c.byText[c.list[id].text] = id
	return id, nil
}

func (c *callers) framesOf(frame callstack.Frame) callstack.Stack {
	if resolve := c.reader.options.Resolve; resolve != nil {
		return resolve(frame)
	}
	return callstack.Stack{{Object: words.Printable(frame.Object), Offset: frame.Offset, Function: words.Printable(frame.Symbol)}}
}

func parseCaller(text []byte) (frame callstack.Frame, err error) {
	open := bytes.LastIndexByte(text, '[')
	f := fields{rest: text[open+1 : len(text)-1]}
	if !f.skip("(nil)") {
		frame.Offset = f.number("caller's address")
	}
	if open < 0 || f.end() != nil {
		return frame, fmt.Errorf("the caller %s does not end in an [address]", quote(text))
	}
	object := text[:open]
	if paren := bytes.LastIndexByte(object, '('); paren >= 0 && bytes.HasSuffix(object, []byte(")")) {
		symbol := object[paren+1:]
		frame.Symbol = string(symbol[:max(0, bytes.LastIndexAny(symbol, "+-"))])
		object = object[:paren]
	}
	frame.Object = string(bytes.TrimSuffix(object, []byte(":")))
	return frame, nil
}
