package script

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

// The functions that allocate, free, tune and ask.

func chooseSettings(c *invocation) starlark.Value {
	var chosen []machine.Choice
	for _, pair := range c.kwargs {
		name := strings.ReplaceAll(string(pair[0].(starlark.String)), "_", "-")
		values := []starlark.Value{pair[1]}
		if list, ok := pair[1].(*starlark.List); ok { // several rules to ignore
			values = slices.Collect(list.Elements())
		}
		for _, value := range values {
			chosen = append(chosen, machine.Choice{Name: name, Value: c.str(value)})
		}
	}
	switch {
	case len(c.args) > 0:
		c.fail("give settings by name, as in heap(bits=64)")
	case c.in.machine.Changes() > 0:
		c.fail("settings must be chosen before the first allocation")
	default:
		c.choose(chosen)
	}
	return starlark.None
}

func (c *invocation) choose(chosen []machine.Choice) {
	in, earlier := c.in, c.in.chosen
	if in.flagsFault != nil && slices.ContainsFunc(chosen, func(choice machine.Choice) bool { return choice.Name == "allocator" || choice.Name == "fit" }) {
		in.flagsFault, earlier = nil, earlier[len(standIn):]
	}
	if err := in.startMachine(append(slices.Clip(earlier), chosen)); err != nil {
		c.fail("%w", cmp.Or(in.flagsFault, err))
	}
}

// sized is a function that takes a size and returns a pointer.
func sized(op machine.Op) func(*invocation) starlark.Value {
	return func(c *invocation) starlark.Value {
		c.begin(op).Size = c.size(0)
		return c.in.newPointer(c.do().Ptr)
	}
}

func calloc(c *invocation) starlark.Value {
	call := c.begin(machine.Calloc)
	call.Count, call.Size = c.size(0), c.size(1)
	return c.in.newPointer(c.do().Ptr)
}

func realloc(c *invocation) starlark.Value {
	call := c.begin(machine.Realloc)
	call.Ptr, call.Size = c.pointer(0), c.size(1)
	return c.in.newPointer(c.do().Ptr)
}

func free(c *invocation) starlark.Value {
	c.begin(machine.Free).Ptr = c.pointer(0)
	c.do()
	return starlark.None
}

func memalign(c *invocation) starlark.Value {
	call := c.begin(machine.Memalign)
	call.Align, call.Size = c.size(0), c.size(1)
	return c.in.newPointer(c.do().Ptr)
}

func alignedAlloc(c *invocation) starlark.Value { return strictMemalign(c, 1) }

func posixMemalign(c *invocation) starlark.Value { return strictMemalign(c, c.in.wordSize()) }

// strictMemalign fails for an alignment that memalign would round up.
func strictMemalign(c *invocation, least uint64) starlark.Value {
	if align, _ := c.size(0), c.size(1); align < least || bits.OnesCount64(align) != 1 {
		return &pointer{in: c.in}
	}
	return memalign(c)
}

func strdup(c *invocation) starlark.Value {
	text := c.text(0)
	c.begin(machine.Strdup).Data = text
	return c.in.newPointer(c.do().Ptr)
}

func independentCalloc(c *invocation) starlark.Value {
	call := c.begin(machine.IndependentCalloc)
	call.Count, call.Size = c.size(0), c.size(1)
	if m := c.in.machine; call.Count <= m.Settings.Heap.Arena/m.Heap.Layout().MinSize { // else it is bound to fail
		c.err = cmp.Or(c.err, c.in.reserve(float64(call.Count)*blockSize))
	}
	return c.pointers(c.do())
}

func independentComalloc(c *invocation) starlark.Value {
	call := c.begin(machine.IndependentComalloc)
	sizes, ok := c.args[0].(starlark.Sequence)
	if !ok {
		c.wrongType(0, "a list of sizes")
	} else if c.err = c.in.reserve(countItems(sizes) * blockSize); c.err == nil {
		for value := range starlark.Elements(sizes) {
			size, ok := c.in.asWord(value)
			if !ok {
				c.fail("%s is not a size", Show(value))
				break
			}
			call.Sizes = append(call.Sizes, size)
		}
	}
	return c.pointers(c.do())
}

func (c *invocation) pointers(result *machine.Result) starlark.Value {
	if result.Err != nil {
		return starlark.None
	}
	values := make([]starlark.Value, len(result.Ptrs))
	for i, p := range result.Ptrs {
		values[i] = c.in.newPointer(p)
	}
	c.in.charge(uint64(len(values)) * itemCost)
	return starlark.NewList(values)
}

func usableSize(c *invocation) starlark.Value {
	c.begin(machine.UsableSize).Ptr = c.pointer(0)
	return starlark.MakeUint64(c.do().Number)
}

func trim(c *invocation) starlark.Value {
	c.begin(machine.Trim).Size = c.size(0)
	return starlark.MakeUint64(c.do().Number)
}

func mallopt(c *invocation) starlark.Value {
	call := c.begin(machine.Mallopt)
	if starlark.AsInt(c.args[0], (*int)(&call.Param)) != nil {
		c.wrongType(0, "a constant such as M_TRIM_THRESHOLD")
	}
	if starlark.AsInt(c.args[1], &call.Value) != nil {
		call.Value = int64(c.size(1))
	}
	return starlark.MakeUint64(c.do().Number)
}

func footprint(c *invocation) starlark.Value {
	return starlark.MakeUint64(c.in.machine.Heap.Footprint())
}

func maxFootprint(c *invocation) starlark.Value {
	return starlark.MakeUint64(c.in.machine.Heap.MaxFootprint())
}

func mallinfo(c *invocation) starlark.Value {
	if c.in.machine.Dlmalloc == nil {
		c.fail("%w", machine.ErrOnlyDlmalloc)
		return starlark.None
	}
	c.in.chargeForWalk()
	info, err := c.in.machine.Dlmalloc.Mallinfo()
	if err != nil {
		c.begin(machine.Check)
		c.do()
		c.err = &machine.Stop{Cause: err}
	}
	return structOf("mallinfo", map[string]uint64{
		"arena": info.Arena, "ordblks": info.Ordblks, "hblkhd": info.Hblkhd, "usmblks": info.Usmblks,
		"uordblks": info.Uordblks, "fordblks": info.Fordblks, "keepcost": info.Keepcost,
		"smblks": 0, "hblks": 0, "fsmblks": 0, // unused by dlmalloc
	})
}

func structOf(name string, numbers map[string]uint64) starlark.Value {
	fields := starlark.StringDict{}
	for field, n := range numbers {
		fields[field] = starlark.MakeUint64(n)
	}
	return starlarkstruct.FromStringDict(starlark.String(name), fields)
}
