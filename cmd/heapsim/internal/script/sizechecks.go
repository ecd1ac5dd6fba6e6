package script

import (
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// One Starlark operation cannot be interrupted, and Go cannot recover from
// running out of memory. So each operation that can make a large value first
// reserves an estimate of its size.

// checkOperation comes before x op y.
func (in *Interpreter) checkOperation(op syntax.Token, x, y starlark.Value) error {
	sizeX, sizeY := sizeOf(x), sizeOf(y)
	switch {
	case sizeX+sizeY == 0:
		return nil
	case op == syntax.STAR && is[starlark.Int](x) && is[starlark.Int](y):
		in.chargeAhead(longArithmeticCost(sizeX, sizeY))
	case op == syntax.STAR && is[starlark.Int](x):
		return in.checkOperation(op, y, x)
	case op == syntax.STAR && is[starlark.Int](y):
		times, _ := starlark.AsFloat(y)
		return in.reserve(sizeX * max(0, times))
	case op == syntax.PERCENT && is[starlark.String](x):
		uses := 1 + strings.Count(asText(x), "%(") // a dict's value can be named again and again
		sizeY = float64(uses) * in.textSize(false, y)
	}
	return in.reserve(sizeX + sizeY)
}

// longArithmeticCost is the steps of a product of integers of these sizes.
func longArithmeticCost(sizeX, sizeY float64) float64 { return sizeX * sizeY / 4096 }

// cost estimates the bytes that a call of a builtin or a method takes. Its args
// end with the values of the keywords.
type cost func(in *Interpreter, receiver starlark.Value, args starlark.Tuple) float64

var builtinCosts = map[string]cost{
	"list": perItem(itemSize), "tuple": perItem(itemSize), "reversed": perItem(itemSize), "sorted": perItem(2 * itemSize),
	"enumerate": perItem(5 * itemSize), "zip": zipCost, "set": perKey, "dict": perKey, "dir": copyCost, "bytes": bytesCost,
	"min": perItem(0), "max": perItem(0), "all": perItem(0),
	"str": textCost, "repr": textCost, "print": printCost, "fail": printCost, "int": intCost, "float": copyCost,
}

var methodCosts = map[string]cost{
	"extend": perItem(2 * itemSize), "update": perKey, "items": copyCost, "keys": copyCost, "values": copyCost,
	"union": setCost, "difference": setCost, "intersection": setCost, "symmetric_difference": setCost,
	"issubset": perKey, "issuperset": perKey,
	"get": keyCost, "pop": keyCost, "setdefault": keyCost, "add": keyCost, "discard": keyCost, "remove": keyCost,
	"upper": copyCost, "lower": copyCost, "title": copyCost, "capitalize": copyCost,
	"split": splitCost, "rsplit": splitCost, "splitlines": splitCost,
	"join": joinCost, "replace": replaceCost, "format": formatCost,
}

// perItem is the cost of going through the arguments, and keeping size bytes for each item.
func perItem(size float64) cost {
	return func(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
		count := countItems(args...)
		if count*size <= float64(in.config.Limits.Memory) { // else memory is the limit to name
			in.chargeAhead(count)
		}
		return count * size
	}
}

func perKey(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	for _, argument := range args {
		if is[*starlark.List](argument) || is[starlark.Tuple](argument) {
			for key := range starlark.Elements(argument.(starlark.Iterable)) {
				_, _ = in.checkKey(key) // a failure has cancelled the script
			}
		}
	}
	return perItem(entrySize)(in, nil, args)
}

func keyCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	if len(args) > 0 {
		_, _ = in.checkKey(args[0]) // a failure has cancelled the script
	}
	return 0
}

func copyCost(_ *Interpreter, receiver starlark.Value, args starlark.Tuple) float64 {
	size := sizeOf(receiver)
	for _, argument := range args {
		size += sizeOf(argument)
	}
	return size
}

func setCost(in *Interpreter, set starlark.Value, args starlark.Tuple) float64 {
	return sizeOf(set) + perKey(in, nil, args)
}

func bytesCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	return copyCost(in, nil, args) + perItem(1)(in, nil, args)
}

// zipCost goes by the shortest argument, as zip does.
func zipCost(_ *Interpreter, _ starlark.Value, args starlark.Tuple) (size float64) {
	for i, argument := range args {
		if rows := countItems(argument) * float64(len(args)+3) * itemSize; i == 0 || rows < size {
			size = rows
		}
	}
	return size
}

func textCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	return in.textSize(false, args...)
}

// printCost allows for a separator between each two arguments.
func printCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	if len(args) <= 16 {
		return textCost(in, nil, args)
	}
	return textCost(in, nil, args) + float64(len(args))*sizeOf(args[len(args)-1])
}

func intCost(in *Interpreter, _ starlark.Value, args starlark.Tuple) float64 {
	size := copyCost(in, nil, args)
	in.chargeAhead(longArithmeticCost(size, size))
	return size
}

// splitCost counts the separators. Without one, white space separates.
func splitCost(_ *Interpreter, text starlark.Value, args starlark.Tuple) float64 {
	parts := 0
	if len(args) > 0 && is[starlark.String](args[0]) {
		parts = strings.Count(asText(text), asText(args[0]))
	} else {
		for _, r := range asText(text) {
			if unicode.IsSpace(r) {
				parts++
			}
		}
	}
	return float64(parts) * 3 * itemSize
}

func joinCost(_ *Interpreter, separator starlark.Value, args starlark.Tuple) (size float64) {
	if len(args) == 1 && is[starlark.Iterable](args[0]) {
		for part := range starlark.Elements(args[0].(starlark.Iterable)) {
			if !is[starlark.String](part) {
				break
			}
			size += sizeOf(separator) + sizeOf(part)
		}
	}
	return 2 * size
}

func replaceCost(_ *Interpreter, text starlark.Value, args starlark.Tuple) float64 {
	if len(args) < 2 || !is[starlark.String](args[0]) {
		return 0
	}
	count := float64(strings.Count(asText(text), asText(args[0])))
	if most, ok := starlark.AsFloat(args[len(args)-1]); ok && most >= 0 {
		count = min(count, most)
	}
	return sizeOf(text) + count*sizeOf(args[1])
}

// formatCost supposes that every field names the longest argument.
func formatCost(in *Interpreter, format starlark.Value, args starlark.Tuple) float64 {
	var longest float64
	for _, argument := range args {
		longest = max(longest, in.textSize(false, argument))
	}
	return sizeOf(format) + float64(strings.Count(asText(format), "{"))*longest
}

// checked returns a builtin or a method that reserves its cost before it runs.
func (in *Interpreter) checked(original *starlark.Builtin, estimate cost) *starlark.Builtin {
	return starlark.NewBuiltin(original.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		all := slices.Clip(args)
		for _, pair := range kwargs {
			all = append(all, pair[1])
		}
		if err := in.reserve(estimate(in, original.Receiver(), all)); err != nil {
			return nil, err
		}
		return original.CallInternal(thread, args, kwargs)
	}).BindReceiver(original.Receiver())
}

// addCheckedBuiltins hides Starlark's own behind checked ones.
func (in *Interpreter) addCheckedBuiltins(shared starlark.StringDict) {
	for name, estimate := range builtinCosts {
		shared[name] = in.checked(starlark.Universe[name].(*starlark.Builtin), estimate)
	}
	shared["getattr"] = starlark.NewBuiltin("getattr", func(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if len(args) > 0 {
			args[0], _ = in.checkMethods(args[0])
		}
		return starlark.Universe[b.Name()].(*starlark.Builtin).CallInternal(thread, args, kwargs)
	})
}

// checkedMethods is a string, a list, a dict or a set, on its way to giving a method.
type checkedMethods struct {
	starlark.HasAttrs
	in *Interpreter
}

func (in *Interpreter) checkMethods(value starlark.Value) (starlark.Value, error) {
	switch value.(type) {
	case starlark.String, *starlark.List, *starlark.Dict, *starlark.Set:
		return checkedMethods{value.(starlark.HasAttrs), in}, nil
	}
	return value, nil
}

func (c checkedMethods) Attr(name string) (starlark.Value, error) {
	value, err := c.HasAttrs.Attr(name)
	if method, ok := value.(*starlark.Builtin); ok && methodCosts[name] != nil {
		return c.in.checked(method, methodCosts[name]), nil
	}
	return value, err
}

// checkedSlices is a large value on its way to being sliced.
type checkedSlices struct {
	starlark.Sliceable
	in *Interpreter
}

func (in *Interpreter) checkSlices(value starlark.Value) (starlark.Value, error) {
	if whole, ok := value.(starlark.Sliceable); ok && sizeOf(value) > 4096 {
		return checkedSlices{whole, in}, nil
	}
	return value, nil
}

func (c checkedSlices) Slice(start, end, step int) starlark.Value {
	if c.in.reserve(sizeOf(c.Sliceable)/float64(c.Len())*float64(max(0, (end-start)/step))) != nil {
		return starlark.None // the script is cancelled
	}
	return c.Sliceable.Slice(start, end, step)
}

// checkSpread comes before f(*value) and f(**value).
func (in *Interpreter) checkSpread(value starlark.Value) (starlark.Value, error) {
	return value, in.reserve(sizeOf(value) + 2*itemSize*countItems(value))
}

// checkKey comes before value is hashed, or named in "key not in dict".
func (in *Interpreter) checkKey(value starlark.Value) (starlark.Value, error) {
	switch value.(type) {
	case starlark.Tuple, *starlarkstruct.Struct:
		return value, in.reserve(in.textSize(true, value))
	}
	return value, nil
}
