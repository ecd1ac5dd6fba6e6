package playground

import (
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

// setting is a field of the editor's form.
type setting struct {
	machine.Setting
	Repeats bool   `json:"repeats"` // it has a value on each line
	Value   string `json:"value"`
}

// form returns a field for each setting, filled in with some choices.
func form(choices []machine.Choice) (fields []setting) {
	for _, s := range machine.Table {
		field := setting{Setting: s, Repeats: s.Name == "ignore"}
		var values []string
		for _, choice := range choices {
			if choice.Name == s.Name {
				values = append(values, choice.Value)
			}
		}
		if !field.Repeats {
			values = values[max(0, len(values)-1):]
		}
		field.Value = strings.Join(values, "\n")
		fields = append(fields, field)
	}
	return fields
}
