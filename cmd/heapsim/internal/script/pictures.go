package script

import (
	"strings"

	"go.starlark.net/starlark"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/draw"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/explain"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/style"
)

// The functions that draw and explain.

// setExplain sets the level of explanation.
func (in *Interpreter) setExplain(level int) {
	c := &in.config
	c.Explain = level
	if in.printer != nil {
		in.printer.Level = level
	} else if level != explain.Off && !c.Silent { // no sooner, since a watched machine is slower
		in.printer = &explain.Printer{Out: &in.clock, Level: level, Style: c.Style, Unnumbered: c.Unnumbered}
		in.printer.Watch(in.machine)
	}
}

// Explain returns the level of explanation.
func (in *Interpreter) Explain() int { return in.config.Explain }

func setExplain(c *invocation) starlark.Value {
	level := uint64(explain.Decisions)
	if on, isBool := c.args[0].(starlark.Bool); isBool && !bool(on) {
		level = explain.Off
	} else if !isBool && c.args[0] != nil {
		level = c.size(0)
	}
	if level > explain.EachWord {
		c.fail("the level is 0, 1 or 2")
	} else if c.err == nil {
		c.in.setExplain(int(level))
	}
	return starlark.None
}

// drawer gets ready for a picture.
func (c *invocation) drawer() *draw.Drawer {
	c.in.names.effort = max(c.in.names.effort, deepIfCheap)
	c.in.charge(walkCost)
	return c.in.drawer
}

// show prints a picture. That has made its names safe, and may have colour.
func (c *invocation) show(picture string) starlark.Value {
	if c.err == nil {
		c.in.printVerbatim(picture)
	}
	return starlark.None
}

func dump(c *invocation) starlark.Value {
	c.in.names.effort = deep
	c.in.chargeForWalk()
	return c.show(c.drawer().Dump())
}

func drawBins(c *invocation) starlark.Value { return c.show(c.drawer().Bins()) }

func hexdump(c *invocation) starlark.Value {
	addr := c.pointer(0).Addr()
	if c.args[1] == nil {
		return c.show(c.drawer().HexdumpChunk(addr))
	}
	return c.show(c.drawer().Hexdump(addr, c.size(1)))
}

func whatis(c *invocation) starlark.Value {
	text := c.drawer().Whatis(c.pointer(0))
	if !c.site.unused {
		return starlark.String(text)
	}
	return c.show(strings.Join(style.Wrap("", "  ", text), "\n"))
}
