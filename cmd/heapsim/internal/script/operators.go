package script

import (
	"slices"

	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/chunk"
)

var comparisons = []syntax.Token{syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE}

// adjustOperator routes two kinds of operation through builtins. Starlark takes
// values of different types to be unequal, but p == 0 must work. And it would
// repeat a list a billion times before any limit could refuse.
func adjustOperator(e *syntax.BinaryExpr) {
	comparesAddresses := slices.Contains(comparisons, e.Op) && !isText(e.X) && !isText(e.Y)
	if (comparesAddresses || e.Op == syntax.STAR) && !isSmallNumber(e.X) && !isSmallNumber(e.Y) {
		// The node has to stay a binary one, so it becomes "True and $op(x, y)".
		name := func(text string) syntax.Expr { return &syntax.Ident{NamePos: e.OpPos, Name: text} }
		call := &syntax.CallExpr{Fn: name("$" + e.Op.String()), Lparen: e.OpPos, Args: []syntax.Expr{e.X, e.Y}, Rparen: e.OpPos}
		e.X, e.Op, e.Y = name("True"), syntax.AND, call
	}
}

func isText(e syntax.Expr) bool {
	literal, ok := e.(*syntax.Literal)
	return ok && literal.Token != syntax.INT
}

// isSmallNumber is for a literal that is neither an address nor a large count,
// which keeps i < 100 and 8 * i as quick as they were.
func isSmallNumber(e syntax.Expr) bool {
	literal, ok := e.(*syntax.Literal)
	if !ok {
		return false
	}
	n, isInt := literal.Value.(int64)
	return isInt && n > 0 && n < chunk.Reserved
}
