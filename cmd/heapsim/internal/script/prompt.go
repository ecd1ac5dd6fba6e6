package script

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"strings"

	"go.starlark.net/starlark"
)

// What a prompt needs, besides [Interpreter.Eval].

// Redo is Eval for an input that has run to its end before, so it prints nothing.
// It is bound to end again, so the limits that depend on the host are lifted.
func (in *Interpreter) Redo(source string) error {
	c := &in.config
	defer func(limits Limits, out io.Writer) { c.Limits, c.Out = limits, out }(c.Limits, c.Out)
	c.Limits.Time, c.Limits.Memory, c.Out = math.MaxInt64, math.MaxUint64, io.Discard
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
	meter := textMeter{limit: 2000, perValue: float64(len("1, "))}
	meter.add(value, nil, 0)
	if meter.length > meter.limit {
		return fmt.Sprintf("<%s, too long to show; print shows all>", value.Type())
	}
	return value.String()
}
