package script

import (
	"slices"
	"strings"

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
