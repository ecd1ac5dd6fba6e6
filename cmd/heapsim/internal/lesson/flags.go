package lesson

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
)

// The heap flags that a lesson allows, and what is said of the others.

var (
	variantLine = regexp.MustCompile(`(?m)^# Also true with (.*)`)
	flagText    = regexp.MustCompile(`--([a-z-]+)(?:=(\S+)| +([^-\s]\S*))?`)
)

// Variants returns the other heaps that the lesson is written for. It names each
// in a comment such as "# Also true with --dlmalloc 2.8.6".
func (l Lesson) Variants() (variants [][]machine.Choice) {
	for _, line := range variantLine.FindAllStringSubmatch(l.Source, -1) {
		if flags := flagsIn(line[1]); flags != nil {
			variants = append(variants, flags)
		}
	}
	return variants
}

// flagsIn reads flags as the command does: a switch takes a value only after "=".
func flagsIn(text string) (flags []machine.Choice) {
	for _, flag := range flagText.FindAllStringSubmatch(text, -1) {
		name, attached, nextWord := flag[1], flag[2], flag[3]
		if machine.Lookup(name).Argument == "" {
			nextWord = "true"
		}
		flags = append(flags, machine.Choice{Name: name, Value: cmp.Or(attached, nextWord)})
	}
	return flags
}

func flagsText(flags []machine.Choice) string {
	texts := make([]string, len(flags))
	for i, flag := range flags {
		texts[i] = "--" + flag.Name + "=" + flag.Value
	}
	return strings.Join(texts, " ")
}

// refusal is for flags with which the lesson prints something else, or fails.
func (l Lesson) refusal(flags []machine.Choice, failure error) error {
	if failure != nil {
		return fmt.Errorf("with %s, lesson %s does not run: %w", flagsText(flags), l.Name, failure)
	}
	text := fmt.Sprintf("with %s, the text of lesson %s would be false.", flagsText(flags), l.Name)
	for _, variant := range l.Variants() {
		text += "\nIt is also true with " + flagsText(variant) + "."
	}
	text += "\nTo see its calls on that heap all the same:\n"
	file := l.File
	if l.Number > 0 {
		file = "mine.star"
		text += fmt.Sprintf("  heapsim lesson %s --source > %s\n", l.Name, file)
	}
	return fmt.Errorf("%s  heapsim run %s %s", text, flagsText(flags), file)
}
