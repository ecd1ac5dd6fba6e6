package script

import "go.starlark.net/starlark"

// The functions that draw and explain.

type looks struct{}

// startLooking prepares the pictures and the explanation for a new machine.
func (in *Interpreter) startLooking() { in.looks = looks{} }

func dump(c *invocation) starlark.Value {
	c.fail("not built yet")
	return nil
}

var drawBins, hexdump, whatis, setExplain = dump, dump, dump, dump
