package script

import (
	"strings"

	"go.starlark.net/starlark"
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
	for name, size := range map[string]uint64{"$items": valueSize, "$bytes": 1} {
		shared[name] = starlark.NewBuiltin("*", func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			var times uint64
			_ = starlark.AsInt(args[0], &times) // the multiplication will object to anything else
			return args[0], in.roomFor(times, size)
		})
	}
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
