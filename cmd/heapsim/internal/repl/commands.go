package repl

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/machine"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/words"
)

// command is a word that the prompt obeys itself. It is no part of the script.
type command struct {
	name, argument string
	help           string // "" for one that help leaves out
	run            func(r *repl, ctx context.Context, argument string) error
}

func commands() []command {
	return []command{
		{"help", "[NAME]", "list the functions, or tell of one; `help all` tells of each", (*repl).help},
		{"undo", "[N]", "take back the last change, or the last N", (*repl).undo},
		{"script", "", "show the lines so far", (*repl).list},
		{"save", "FILE", "write them as a script; `save! FILE` replaces a file", (*repl).save},
		{"save!", "FILE", "", (*repl).replace},
		{"quit", "", "report and leave, as Ctrl-D does", (*repl).quit},
		{"exit", "", "", (*repl).quit},
	}
}

// commandLine matches `save f.star`, `:save f.star` and `save("f.star")`, but
// not an assignment.
var commandLine = regexp.MustCompile(`^(:?)(\w+!?)(?:\s*\((.*)\)|\s+([^=\s].*?))?(?:\s+#.*)?$`)

// commandIn returns the command that an input is. A variable hides the command
// of its name, unless that is written with a colon.
func (r *repl) commandIn(input string) (found command, argument string, ok bool) {
	match := commandLine.FindStringSubmatch(strings.TrimSpace(input))
	if match == nil {
		return found, "", false
	}
	i := slices.IndexFunc(commands(), func(c command) bool { return c.name == match[2] })
	if i < 0 || match[1] == "" && r.session.Names().Has(match[2]) {
		return found, "", false
	}
	argument, _, _ = strings.Cut(" "+match[3]+match[4], " #")
	return commands()[i], strings.Trim(argument, ` "'`), true
}

func (r *repl) quit(context.Context, string) error {
	r.done = true
	return nil
}

func (r *repl) undo(_ context.Context, argument string) (err error) {
	count := 1
	if argument != "" {
		if count, err = strconv.Atoi(argument); err != nil || count < 1 {
			return fmt.Errorf("undo takes a count from 1 up, not %q", argument)
		}
	}
	undone, err := r.session.undo(count)
	for _, input := range undone {
		first, _, more := strings.Cut(input, "\n")
		if more {
			first += " ..."
		}
		r.note("Undone: %s", first)
	}
	return err
}

func (r *repl) list(context.Context, string) error {
	for line := 1; line <= r.session.lines; line++ {
		fmt.Fprintf(r.Out, "%s  %s\n", r.Style.Faint(fmt.Sprintf("%3d", line)), words.Printable(r.session.SourceLine(file, line)))
	}
	return nil
}

func (r *repl) help(_ context.Context, topic string) error {
	if topic == "" {
		r.overview()
		return nil
	}
	topic = strings.TrimSuffix(topic, "()")
	found := false
	for _, f := range script.Functions() {
		if topic == f.Name || topic == "all" {
			found = true
			r.entry(0, signature(f), f.Help)
		}
	}
	for _, c := range commands() {
		if topic == c.name && c.help != "" {
			found = true
			r.entry(0, c.name+" "+c.argument, c.help)
		}
	}
	if topic == "heap" {
		for _, setting := range machine.Table {
			r.entry(16, "  "+strings.ReplaceAll(setting.Name, "-", "_"), setting.Help)
		}
	}
	if !found {
		return fmt.Errorf("there is no help for %q; `help` lists what there is", topic)
	}
	return nil
}

func (r *repl) overview() {
	const width = 78
	fmt.Fprint(r.Out, `Type Starlark, which is much like Python: p = malloc(24), free(p), dump().
A line that ends with a colon starts a block, and an empty line ends it.
Tab completes a name. Ctrl-C stops a loop. explain(0) turns narration off.
`)
	r.explainGuard()
	fmt.Fprintln(r.Out)
	for _, c := range commands() {
		if c.help != "" {
			r.entry(15, "  "+c.name+" "+c.argument, c.help)
		}
	}
	line := "\nFunctions:"
	for _, f := range script.Functions() {
		if len(line)+1+len(f.Name) > width {
			fmt.Fprintln(r.Out, line)
			line = " "
		}
		line += " " + f.Name
	}
	fmt.Fprintln(r.Out, line)
}

func (r *repl) entry(width int, name, help string) {
	fmt.Fprintf(r.Out, "%s  %s\n", r.Style.Strong(fmt.Sprintf("%-*s", width-2, strings.TrimRight(name, " "))), help)
}

// signature returns a phrase such as "hexdump(p, [size])".
func signature(f script.Function) string {
	params := slices.Clone(f.Params)
	for i, param := range params {
		if name, optional := strings.CutSuffix(param, "?"); optional {
			params[i] = "[" + name + "]"
		} else if param == "**" {
			params[i] = "name=value, ..."
		}
	}
	return f.Name + "(" + strings.Join(params, ", ") + ")"
}
