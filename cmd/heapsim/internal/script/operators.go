package script

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark lets a value define its own binary operators, and that is much
// quicker than a call. So code that rewrite.go adds reaches Go through "^".

// hook is a function of one value, which "$name ^ value" calls.
type hook struct {
	starlark.NoneType
	call func(starlark.Value) (starlark.Value, error)
}

func (h *hook) Binary(_ syntax.Token, value starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return h.call(value)
}

// operator stands in for one of Starlark's: "x * y" runs as "x ^ ($* ^ y)", and
// "x *= y" as "x ^= $*= ^ y", so that x is still evaluated only once.
type operator struct {
	starlark.NoneType
	in    *Interpreter
	op    syntax.Token
	right starlark.Value // y, from the inner "^" to the outer one
}

func (o *operator) Binary(_ syntax.Token, operand starlark.Value, side starlark.Side) (starlark.Value, error) {
	if side == starlark.Left {
		o.right = operand
		return o, nil
	}
	x, y := operand, o.right
	o.right = nil
	if isComparison(o.op) { // Starlark takes values of different types to be unequal, but p == 0 must work
		holds, err := starlark.Compare(o.op, asNumber(x), asNumber(y))
		return starlark.Bool(holds), err
	}
	op := withoutAssignment(o.op)
	if a, ok := x.(starlark.Int); ok && isSmall(a) {
		if b, ok := y.(starlark.Int); ok {
			return withSmallInt(op, a, b)
		}
	}
	if method := inPlace(o.op, x, y); method != "" {
		change, _ := checkedMethods{x.(starlark.HasAttrs), o.in}.Attr(method)
		_, err := starlark.Call(o.in.thread, change, starlark.Tuple{y}, nil)
		return x, err
	}
	if err := o.in.checkOperation(op, x, y); err != nil {
		return nil, err
	}
	return starlark.Binary(op, x, y)
}

// withSmallInt is the common case: a is small, so nothing can grow much.
func withSmallInt(op syntax.Token, a, b starlark.Int) (starlark.Value, error) {
	switch op { // these are spared a second trip through Starlark's dispatch
	case syntax.PLUS:
		return a.Add(b), nil
	case syntax.STAR:
		return a.Mul(b), nil
	}
	return starlark.Binary(op, a, b)
}

// inPlace returns the method by which an assignment changes x itself, or "".
func inPlace(op syntax.Token, x, y starlark.Value) string {
	switch {
	case op == syntax.PLUS_EQ && is[*starlark.List](x) && is[starlark.Iterable](y):
		return "extend"
	case op == syntax.PIPE_EQ && is[*starlark.Dict](x) && is[*starlark.Dict](y):
		return "update"
	}
	return ""
}

func isComparison(op syntax.Token) bool { return syntax.LT <= op && op <= syntax.NEQ }

// withoutAssignment turns += into +, and so on.
func withoutAssignment(op syntax.Token) syntax.Token {
	if syntax.PLUS_EQ <= op && op <= syntax.GTGT_EQ {
		return op - syntax.PLUS_EQ + syntax.PLUS
	}
	return op
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}
