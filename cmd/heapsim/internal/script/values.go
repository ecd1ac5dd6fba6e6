package script

import (
	"fmt"
	"iter"
	"strconv"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// path is the way to a value, such as nodes[3].left. It is only spelled out
// for the few values that are shown.
type path struct {
	parent *path
	field  string         // a variable, or a field of parent
	key    starlark.Value // else a key of parent
	index  int            // else an index in it; hidden if no expression leads there
}

const hidden = -1

// String returns the expression, or "" if there is none of a readable length.
func (p *path) String() (text string) {
	const longest = 40
	for ; p != nil; p = p.parent {
		switch {
		case p.index == hidden || len(text) > longest:
			return ""
		case p.parent == nil:
			text = p.field + text
		case p.field != "":
			text = "." + p.field + text
		case p.key != nil:
			text = fmt.Sprintf("[%v]%s", p.key, text)
		default:
			text = "[" + strconv.Itoa(p.index) + "]" + text
		}
	}
	return text
}

// walkValues visits the script's variables, globals first, and then up to
// budget values inside them, breadth first. It stops when visit returns false.
func (in *Interpreter) walkValues(budget uint64, visit func(starlark.Value, path) bool) {
	type container struct {
		value starlark.Value
		at    *path
	}
	var queue []container
	seen := map[any]bool{}
	more := true
	found := func(value starlark.Value, at path) {
		more = more && visit(value, at)
		if key := identity(value); key != nil && !seen[key] {
			kept := at
			seen[key], queue = true, append(queue, container{value, &kept})
		}
	}
	in.eachVariable(budget, func(name string, value starlark.Value) { found(value, path{field: name}) })
	for ; len(queue) > 0 && budget > 0 && more; queue = queue[1:] {
		for value, at := range contents(queue[0].value) {
			at.parent = queue[0].at
			found(value, at)
			if budget--; budget == 0 || !more {
				break
			}
		}
	}
}

// eachVariable visits the globals, then the locals of up to frames running functions.
func (in *Interpreter) eachVariable(frames uint64, visit func(string, starlark.Value)) {
	depth := 0
	var running starlark.StringDict
	if in.thread != nil {
		depth = in.thread.CallStackDepth()
	}
	if depth > 0 {
		running = in.thread.DebugFrame(depth - 1).Callable().(*starlark.Function).Globals()
	}
	for _, name := range in.globals {
		value := running[name]
		if value == nil {
			value = in.shared[name]
		}
		if value != nil {
			visit(name, value)
		}
	}
	for i := range int(min(uint64(depth), frames)) {
		frame := in.thread.DebugFrame(i)
		for j := range frame.NumLocals() {
			if binding, value := frame.Local(j); value != nil {
				visit(binding.Name, value)
			}
		}
	}
}

// identity returns a key for a value that holds others, and nil for the rest.
func identity(value starlark.Value) any {
	switch value := value.(type) {
	case *starlark.List, *starlark.Dict, *starlark.Set, *starlarkstruct.Struct, *starlark.Function, *starlark.Builtin:
		return value
	case starlark.Tuple:
		if len(value) > 0 {
			return [2]any{&value[0], len(value)}
		}
	}
	return nil
}

// contents yields the values directly inside one, with the last step of their paths.
func contents(value starlark.Value) iter.Seq2[starlark.Value, path] {
	return func(yield func(starlark.Value, path) bool) {
		more := true
		give := func(value starlark.Value, at path) { more = more && (value == nil || yield(value, at)) }
		switch value := value.(type) {
		case starlark.Indexable:
			for i := 0; i < value.Len() && more; i++ {
				give(value.Index(i), path{index: i})
			}
		case *starlark.Dict:
			for key, item := range value.Entries() {
				give(item, path{key: key})
				if give(key, path{index: hidden}); !more {
					break
				}
			}
		case *starlark.Set:
			for item := range value.Elements() {
				if give(item, path{index: hidden}); !more {
					break
				}
			}
		case *starlarkstruct.Struct:
			for _, field := range value.AttrNames() {
				item, _ := value.Attr(field)
				give(item, path{field: field})
			}
		case *starlark.Function:
			for i := range value.NumFreeVars() {
				_, item := value.FreeVar(i)
				give(item, path{index: hidden})
			}
			for i := range value.NumParams() {
				give(value.ParamDefault(i), path{index: hidden})
			}
		case *starlark.Builtin:
			give(value.Receiver(), path{index: hidden})
		}
	}
}
