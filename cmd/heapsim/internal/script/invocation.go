package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/heap"
	"github.com/heapsim/heapsim/tracker"
)

// builtin is a [Function] as a Starlark value.
type builtin struct {
	*starlark.Builtin // which gives it its name and its type
	function          *Function
	in                *Interpreter
	site              *callSite // nil unless this value serves a single call in the source
}

func (b *builtin) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if b.in.flagsFault != nil && b.Name() != "heap" {
		return nil, b.in.flagsFault
	}
	c := &b.in.current // builtins never call back into the script, so one is enough
	c.in, c.function, c.site, c.args, c.kwargs, c.err = b.in, b.function, b.site, args, kwargs, nil
	if c.site == nil {
		c.site = b.in.siteAt(thread.CallFrame(1).Pos)
	}
	if len(kwargs) > 0 || len(args) != len(b.function.Params) {
		if err := c.matchArguments(); err != nil {
			return nil, err
		}
	}
	b.in.names.stale, b.in.names.effort = true, shallow
	value := b.function.run(c)
	return value, c.err
}

// invocation is one running call of a builtin. Its first error sticks, and
// turns later steps into nothing, so a function reads as a plain sequence.
type invocation struct {
	in       *Interpreter
	function *Function
	site     *callSite
	args     starlark.Tuple // one for each parameter; nil if left out
	kwargs   []starlark.Tuple
	err      error
	call     machine.Call
	result   machine.Result
}

func (c *invocation) matchArguments() error {
	params := c.function.Params
	if slices.Contains(params, "**") {
		return nil
	}
	args := make(starlark.Tuple, len(params))
	var pairs []any
	for i, name := range params {
		pairs = append(pairs, name, &args[i])
	}
	err := starlark.UnpackArgs(c.function.Name, c.args, c.kwargs, pairs...)
	c.args = args
	return err
}

func (c *invocation) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(c.function.Name+": "+format, args...)
	}
}

func (c *invocation) wrongType(i int, want string) {
	c.fail("%s must be %s, not %s", strings.TrimSuffix(c.function.Params[i], "?"), want, c.args[i].Type())
}

// size returns an argument as a size_t, or 0 if it was left out.
func (c *invocation) size(i int) uint64 {
	n, ok := c.in.asWord(c.args[i])
	if !ok && c.args[i] != nil {
		if _, isInt := c.args[i].(starlark.Int); isInt {
			c.fail("%s does not fit in 64 bits", strings.TrimSuffix(c.function.Params[i], "?"))
		}
		c.wrongType(i, "an integer")
	}
	return n
}

// asWord converts an integer as C would: a negative one wraps around the word.
func (in *Interpreter) asWord(value starlark.Value) (uint64, bool) {
	number, ok := value.(starlark.Int)
	if !ok {
		return 0, false
	}
	if n, ok := number.Int64(); ok {
		if n < 0 {
			return uint64(n) & in.maxWord, true
		}
		return uint64(n), true
	}
	return number.Uint64()
}

// pointer returns an argument that is a pointer or an integer.
func (c *invocation) pointer(i int) tracker.Ptr {
	if p, ok := c.args[i].(*pointer); ok {
		return p.Ptr
	}
	addr, ok := c.in.asWord(c.args[i])
	if !ok {
		c.wrongType(i, "a pointer or an address")
	}
	return tracker.At(heap.Addr(addr))
}

// data returns an argument that is a string, bytes, or a list of bytes.
func (c *invocation) data(i int) []byte {
	switch value := c.args[i].(type) {
	case starlark.String:
		return []byte(value)
	case starlark.Bytes:
		return []byte(value)
	case *starlark.List, starlark.Tuple:
		var data []byte
		for item := range starlark.Elements(value.(starlark.Iterable)) {
			var b byte
			if starlark.AsInt(item, &b) != nil {
				c.fail("%s is not a byte, from 0 to 255", Show(item))
				break
			}
			data = append(data, b)
		}
		return data
	}
	c.wrongType(i, "a string, bytes or a list of bytes")
	return nil
}

// str is Starlark's function of that name.
func (c *invocation) str(value starlark.Value) string {
	if c.err = cmp.Or(c.err, c.in.reserve(c.in.textSize(false, value))); c.err != nil {
		return ""
	}
	return asText(value)
}

// begin returns a blank call of the machine, to fill in and then [invocation.do].
func (c *invocation) begin(op machine.Op) *machine.Call {
	c.call = machine.Call{}
	c.call.Op = op
	return &c.call
}

// do makes the call, unless an argument was wrong.
func (c *invocation) do() *machine.Result {
	if c.err != nil {
		c.result = machine.Result{}
		return &c.result
	}
	m, call := c.in.machine, &c.call
	if call.Site = c.site.id; call.Site == 0 {
		call.Site = c.in.siteID(c.site)
	}
	if m.Watched() {
		call.Line, call.Func = c.site.line, c.function.Name
		call.Target, call.PtrName = c.site.target, c.site.firstArgument
		c.in.charge(watchedCost)
	}
	if c.err = m.Do(call, &c.result); c.result.Err != nil {
		if errors.Is(c.err, machine.ErrOnlyDlmalloc) {
			c.err = fmt.Errorf("%s: %w", c.function.Name, machine.ErrOnlyDlmalloc)
		}
		c.in.charge(mistakeCost)
	} else if call.Op != machine.Malloc && call.Size > bytesPerStep {
		c.in.charge(call.Size / bytesPerStep)
	}
	return &c.result
}
