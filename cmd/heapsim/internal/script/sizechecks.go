package script

import (
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// addSizeChecks covers the builtins that go through a whole sequence in one
// step, which nothing can interrupt.
func (in *Interpreter) addSizeChecks(shared starlark.StringDict) {
	keepsItems := map[string]bool{
		"list": true, "tuple": true, "sorted": true, "reversed": true, "enumerate": true, "set": true, "bytes": true,
		"min": false, "max": false,
	}
	for name, keeps := range keepsItems {
		original := starlark.Universe[name].(*starlark.Builtin)
		shared[name] = starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			if len(args) > 0 {
				length := uint64(max(0, starlark.Len(args[0])))
				if err := in.roomFor(length, valueSize); err != nil && keeps {
					return nil, err
				}
				if err := in.timeFor(length); err != nil {
					return nil, err
				}
			}
			return original.CallInternal(thread, args, kwargs)
		})
	}
	shared["$method"] = starlark.NewBuiltin("method", in.callMethod)
	shared["$*"] = starlark.NewBuiltin("*", in.multiply)
}

func (in *Interpreter) multiply(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	for i, operand := range args {
		var times uint64
		if sequence, ok := operand.(starlark.Indexable); ok && sequence.Len() > 0 && starlark.AsInt(args[1-i], &times) == nil {
			size := uint64(sequence.Len())
			if identity(operand) != nil { // a list or a tuple, not text
				size *= valueSize
			}
			if err := in.roomFor(times, size); err != nil {
				return nil, err
			}
		}
	}
	return starlark.Binary(syntax.STAR, args[0], args[1])
}

// callMethod calls args[0], a method named join or replace, with the rest. On a
// string the result of either can be the square of its inputs' size.
func (in *Interpreter) callMethod(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if method, ok := args[0].(*starlark.Builtin); ok && len(args) > 1 {
		receiver, _ := starlark.AsString(method.Receiver())
		var size uint64
		if parts, ok := args[1].(starlark.Indexable); ok && method.Name() == "join" && parts.Type() != "range" {
			for i := range parts.Len() {
				size += uint64(len(receiver) + max(0, starlark.Len(parts.Index(i))))
			}
		} else if old, ok := starlark.AsString(args[1]); ok && len(args) == 3 {
			size = uint64(strings.Count(receiver, old)) * uint64(max(0, starlark.Len(args[2])))
		}
		if err := in.roomFor(size, 1); err != nil {
			return nil, err
		}
	}
	return starlark.Call(thread, args[0], args[1:], kwargs)
}
