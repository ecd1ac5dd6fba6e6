package script

import (
	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
)

// The functions that draw and explain.

type looks struct {
	printer  *explain.Printer
	watching bool
}

// startLooking prepares the pictures and the explanation for a new machine.
func (in *Interpreter) startLooking() {
	level := in.config.Explain
	if in.looks.printer != nil {
		level = in.looks.printer.Level
	}
	in.looks = looks{printer: &explain.Printer{Out: in.out, Style: in.config.Style}}
	in.SetExplain(level)
}

// SetExplain sets the level of explanation, as a script's explain(level) does.
func (in *Interpreter) SetExplain(level int) {
	l := &in.looks
	l.printer.Level = level
	if level != explain.Off && !l.watching { // no sooner, since a watched machine is slower
		l.watching = true
		l.printer.Watch(in.machine)
	}
}

func setExplain(c *invocation) starlark.Value {
	c.in.SetExplain(int(c.size(0)))
	return starlark.None
}

func dump(c *invocation) starlark.Value {
	c.fail("not built yet")
	return nil
}

var drawBins, hexdump, whatis = dump, dump, dump
