package playground

import (
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

// setting is a field of the editor's form.
type setting struct {
	Name       string   `json:"name"`
	Argument   string   `json:"argument"` // "" for a switch
	Help       string   `json:"help"`
	Menu       []string `json:"menu,omitempty"`
	Allocators []string `json:"allocators,omitempty"` // those that it is for, if not all
	Repeats    bool     `json:"repeats"`              // it has a value on each line
	Value      string   `json:"value"`
}

// menus have the values of the settings that take only a few.
var menus = map[string][]string{
	"allocator": {"dlmalloc", "implicit", "explicit", "segregated"},
	"bits":      {"32", "64"},
	"dlmalloc":  {"2.8.3", "2.8.6"},
	"fit":       {"first", "next", "best", "worst"},
	"order":     {"lifo", "address"},
	"tags":      {"both", "free-footer", "header"},
}

// form returns a field for each setting, filled in with some choices.
func form(choices []machine.Choice) (fields []setting) {
	for _, s := range machine.Table {
		field := setting{Name: s.Name, Argument: s.Argument, Help: s.Help, Menu: menus[s.Name], Allocators: s.Allocators(), Repeats: s.Name == "ignore"}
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
