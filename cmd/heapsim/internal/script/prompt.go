package script

import (
	"context"
	"fmt"
	"maps"
	"math"
	"strings"

	"go.starlark.net/starlark"
)

// What a prompt needs, besides [Interpreter.Eval].

// Redo is Eval for an input that has run to its end before. It is bound to end
// again, so the limits that depend on the host are lifted.
func (in *Interpreter) Redo(source string) error {
	defer func(limits Limits) { in.config.Limits = limits }(in.config.Limits)
	in.config.Limits.Time, in.config.Limits.Memory = math.MaxInt64, math.MaxUint64
	_, err := in.Eval(context.Background(), source)
	return err
}

// Names returns all that an input can name: builtins, constants and globals.
func (in *Interpreter) Names() starlark.StringDict {
	names := maps.Clone(starlark.Universe)
	maps.Copy(names, in.shared)
	maps.DeleteFunc(names, func(name string, _ starlark.Value) bool { return strings.HasPrefix(name, "$") })
	return names
}

// Show returns a value as it would be written, or only its type if that would
// fill the screen. No limit watches over it, so it is quick whatever the value.
func Show(value starlark.Value) string {
	if room := 2000; !fits(value, &room) {
		return fmt.Sprintf("<%s, too long to show; print shows all>", value.Type())
	}
	return value.String()
}

func fits(value starlark.Value, room *int) bool {
	*room -= len("1, ")
	switch value := value.(type) {
	case starlark.String, starlark.Bytes:
		*room -= starlark.Len(value)
	case starlark.Callable:
	default:
		if identity(value) != nil {
			for item := range contents(value) {
				if *room < 0 || !fits(item, room) {
					return false
				}
			}
		}
	}
	return *room >= 0
}
