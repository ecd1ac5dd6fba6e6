package script

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/report"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
	"github.com/heapsim/heapsim/tracker"
)

// The functions that ask the tracker. Each returns its answer or, where the
// script drops the result, prints it.

func stats(c *invocation) starlark.Value {
	stats := c.in.machine.Stats()
	if c.site.unused {
		c.in.print(strings.TrimSuffix(stats.String(), "\n"))
		return starlark.None
	}
	// The fields are named as in --json.
	var numbers map[string]uint64
	encoded, err := json.Marshal(stats)
	c.err = cmp.Or(err, json.Unmarshal(encoded, &numbers))
	c.in.charge(mistakeCost)
	return structOf("stats", numbers)
}

func mark(c *invocation) starlark.Value {
	return starlark.MakeUint64(uint64(c.in.machine.Tracker.Mark()))
}

func leaks(c *invocation) starlark.Value {
	in := c.in
	if in.names.effort = deep; c.size(0) > 0 {
		in.names.effort = deepIfCheap
	}
	found, err := in.machine.Leaks(tracker.ReportOptions{Since: tracker.Mark(c.size(0)), Roots: in.roots})
	if err != nil {
		c.fail("%w", err)
		return nil
	}
	in.charge(walkCost + itemCost*uint64(len(found.Leaks)))
	if c.site.unused && c.err == nil {
		in.printFindings(found, "no live blocks")
		return starlark.None
	}
	blocks := make([]starlark.Value, len(found.Leaks))
	for i, b := range found.Leaks {
		blocks[i] = starlarkstruct.FromStringDict(starlark.String("block"), starlark.StringDict{
			"id": starlark.MakeUint64(b.ID), "addr": starlark.MakeUint64(uint64(b.Addr)), "size": starlark.MakeUint64(b.Size),
			"type": starlark.String(b.Type.String()), "name": starlark.String(b.Name), "reach": starlark.String(b.Reach.String()),
			"line": starlark.MakeInt(b.AllocatedAt.Top().Line),
		})
	}
	return starlark.NewList(blocks)
}

func check(c *invocation) starlark.Value {
	c.in.chargeForWalk()
	c.begin(machine.Check)
	fresh := int(c.do().Number)
	if !c.site.unused {
		return starlark.Bool(fresh == 0)
	}
	if fresh == 0 {
		c.in.print("check: nothing new is wrong")
	} else {
		c.in.print(fmt.Sprintf("check: %s, listed with the findings", words.Count(fresh, "new finding")))
	}
	return starlark.None
}

func (in *Interpreter) printFindings(found *tracker.Report, otherwise string) {
	if found.Clean() {
		in.print(otherwise)
		return
	}
	found.WriteFindings(&in.clock, tracker.TextOptions{Source: in.SourceLine, Emphasize: in.config.Style.Bad})
}

// enterExpect comes before the arguments of a call of expect are worked out.
func (in *Interpreter) enterExpect(function starlark.Value) (starlark.Value, error) {
	in.expectDepth++
	return function, nil
}

// ForExpect reports whether a step, which a watcher of the machine has just
// got, only read something for an expect, and found nothing wrong.
func (in *Interpreter) ForExpect(step *machine.Step) bool {
	reads := []machine.Op{machine.Read, machine.ReadPtr, machine.Peek, machine.UsableSize, machine.Check}
	return in.expectDepth > 0 && slices.Contains(reads, step.Op) && len(step.Findings) == 0
}

func expect(c *invocation) starlark.Value {
	c.in.expectDepth = max(0, c.in.expectDepth-1)
	if c.args[0].Truth() {
		return starlark.None
	}
	message := "the condition is false"
	if c.args[1] != nil {
		message = c.str(c.args[1])
	}
	c.in.failures = append(c.in.failures, report.Failure{Message: message, At: c.in.stack(framesShown)})
	c.in.charge(mistakeCost)
	return starlark.None
}

// asText returns a string without its quotes, and any other value as it is written.
func asText(value starlark.Value) string {
	if text, isString := starlark.AsString(value); isString {
		return text
	}
	return value.String()
}

func hex(c *invocation) starlark.Value {
	n, ok := asNumber(c.args[0]).(starlark.Int)
	if !ok {
		c.wrongType(0, "an integer or a pointer")
		return nil
	}
	return starlark.String(fmt.Sprintf("%#x", n.BigInt()))
}

func sum(c *invocation) starlark.Value {
	numbers, ok := c.args[0].(starlark.Sequence)
	if !ok {
		c.wrongType(0, "a list of integers")
		return nil
	}
	c.in.chargeAhead(countItems(numbers))
	if c.err = c.in.reserve(0); c.err != nil {
		return nil
	}
	total := starlark.MakeInt(0)
	for value := range starlark.Elements(numbers) {
		n, ok := value.(starlark.Int)
		if !ok {
			c.fail("%s is not an integer", Show(value))
			return nil
		}
		total = total.Add(n)
	}
	return total
}
