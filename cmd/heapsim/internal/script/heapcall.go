package script

import (
	"regexp"
	"strings"

	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

var decimal = regexp.MustCompile(`^(0|[1-9]\d*)$`)

// HeapCall returns the line of a script that makes the same choices as flags.
func HeapCall(flags []machine.Choice) string {
	var arguments []string
	for _, setting := range machine.Table {
		var values []string
		for _, flag := range flags {
			switch {
			case flag.Name != setting.Name:
			case decimal.MatchString(flag.Value):
				values = append(values, flag.Value)
			case flag.Value == "true":
				values = append(values, "True")
			case flag.Value == "false":
				values = append(values, "False")
			default:
				values = append(values, syntax.Quote(flag.Value, false))
			}
		}
		name := strings.ReplaceAll(setting.Name, "-", "_")
		if len(values) == 1 {
			arguments = append(arguments, name+"="+values[0])
		} else if len(values) > 1 {
			arguments = append(arguments, name+"=["+strings.Join(values, ", ")+"]")
		}
	}
	return "heap(" + strings.Join(arguments, ", ") + ")"
}
