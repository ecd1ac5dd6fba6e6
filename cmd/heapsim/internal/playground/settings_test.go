package playground

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

func TestEveryItemOfAMenuCanBeChosen(t *testing.T) {
	for _, field := range form(nil) {
		for _, value := range field.Values {
			choices := []machine.Choice{{Name: field.Name, Value: value}}
			if field.Allocators != nil {
				choices = append(choices, machine.Choice{Name: "allocator", Value: field.Allocators[0]})
			}
			_, err := Request{Choices: choices}.Answer(t.Context(), script.Limits{}, 0)
			assert.NoError(t, err, choices)
			assert.Contains(t, field.Help, value)
		}
	}
}
