package script

import (
	"fmt"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/heapsim/heapsim/chunk"
)

// rewriter changes a syntax tree before it is compiled, for what Starlark has
// no hooks: a call's place in the source, a pointer's comparison with a number,
// the loop that is running, and the size of a value before it is made. The
// names that it adds start with "$", which no script can write.
type rewriter struct {
	in       *Interpreter
	runsOnce bool // the node is in no loop or function
	loops    []*syntax.Stmt
	added    map[string]bool
	// prologue has "$f = $f" for each added name. That makes them globals, which
	// Starlark finds by number and not by hashing.
	prologue []syntax.Stmt
}

// rewrite returns the statements that must run before the file's own.
func (in *Interpreter) rewrite(file *syntax.File) (prologue []syntax.Stmt) {
	r := rewriter{in: in, added: map[string]bool{}}
	r.noteLoops(file.Stmts)
	for _, statement := range file.Stmts {
		r.runsOnce = is[*syntax.AssignStmt](statement) || is[*syntax.ExprStmt](statement)
		syntax.Walk(statement, r.visit)
	}
	for _, statement := range r.loops {
		at := syntax.Start(*statement)
		marker := &loop{in: in, line: int(at.Line), isWhile: is[*syntax.WhileStmt](*statement)}
		name := r.add(at, fmt.Sprintf("$loop:%d", at.Line), marker)
		*statement = &syntax.ForStmt{For: at, Vars: &syntax.Ident{NamePos: at, Name: "$_"}, X: name, Body: []syntax.Stmt{*statement}}
	}
	return r.prologue
}

func (r *rewriter) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.DefStmt:
		r.noteLoops(node.Body)
	case *syntax.ForStmt:
		r.noteLoops(node.Body)
	case *syntax.WhileStmt:
		r.noteLoops(node.Body)
	case *syntax.IfStmt:
		r.noteLoops(node.True)
		r.noteLoops(node.False)
	case *syntax.Comprehension:
		r.runsOnce = false
	case *syntax.ExprStmt:
		if r.builtinCalled(node.X) != nil {
			r.in.siteAt(node.X.(*syntax.CallExpr).Lparen).unused = true
		}
	case *syntax.AssignStmt:
		if node.Op == syntax.EQ && r.builtinCalled(node.RHS) != nil {
			r.in.siteAt(node.RHS.(*syntax.CallExpr).Lparen).target = r.in.textOf(node.LHS)
		} else if needsOperator(withoutAssignment(node.Op), node.LHS, node.RHS) {
			node.Op, node.RHS = syntax.CIRCUMFLEX_EQ, r.operator(node.OpPos, node.Op, node.RHS)
		}
	case *syntax.BinaryExpr:
		if node.Op == syntax.IN || node.Op == syntax.NOT_IN {
			node.X = r.key(node.OpPos, node.X)
		} else if needsOperator(node.Op, node.X, node.Y) {
			node.Op, node.Y = syntax.CIRCUMFLEX, r.operator(node.OpPos, node.Op, node.Y)
		}
	case *syntax.CallExpr:
		r.call(node)
	case *syntax.DotExpr:
		if methodCosts[node.Name.Name] != nil {
			node.X = r.hook(node.Dot, "$methods", r.in.checkMethods, node.X)
		}
	case *syntax.SliceExpr:
		node.X = r.hook(node.Lbrack, "$slices", r.in.checkSlices, node.X)
	case *syntax.IndexExpr:
		node.Y = r.key(node.Lbrack, node.Y)
	case *syntax.DictEntry:
		node.Key = r.key(node.Colon, node.Key)
	}
	return true
}

func (r *rewriter) noteLoops(block []syntax.Stmt) {
	for i, statement := range block {
		if is[*syntax.WhileStmt](statement) || is[*syntax.ForStmt](statement) {
			r.loops = append(r.loops, &block[i])
		}
	}
}

func (r *rewriter) call(call *syntax.CallExpr) {
	if b := r.builtinCalled(call); b != nil {
		site := r.in.siteAt(call.Lparen)
		if len(call.Args) > 0 {
			site.firstArgument = r.in.textOf(call.Args[0])
		}
		if !r.runsOnce { // a builtin of its own spares the call from asking where it is
			name := fmt.Sprintf("$%s:%d:%d", b.Name(), call.Lparen.Line, call.Lparen.Col)
			call.Fn = r.add(call.Lparen, name, &builtin{b.Builtin, b.function, r.in, site})
		}
		if b.Name() == "expect" {
			call.Fn = r.hook(call.Lparen, "$expect", r.in.enterExpect, call.Fn)
		}
	}
	for _, argument := range call.Args {
		if spread, ok := argument.(*syntax.UnaryExpr); ok && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
			spread.X = r.hook(spread.OpPos, "$spread", r.in.checkSpread, spread.X)
		}
	}
}

// builtinCalled returns the [Function] that expr is a call of, or nil.
func (r *rewriter) builtinCalled(expr syntax.Expr) (b *builtin) {
	if call, ok := expr.(*syntax.CallExpr); ok {
		if name, ok := call.Fn.(*syntax.Ident); ok {
			if binding, ok := name.Binding.(*resolve.Binding); ok && binding.Scope == resolve.Predeclared {
				b, _ = r.in.shared[name.Name].(*builtin)
			}
		}
	}
	return b
}

// needsOperator reports whether an operation may compare a pointer with a
// number, or make a value larger than those that it is given. The likes of
// i < 100, i + 1 and i - j stay quick.
func needsOperator(op syntax.Token, x, y syntax.Expr) bool {
	if name, ok := x.(*syntax.Ident); ok && name.Name[0] == '$' {
		return false
	}
	switch op {
	case syntax.STAR:
		return true
	case syntax.PERCENT, syntax.PLUS, syntax.PIPE, syntax.CIRCUMFLEX:
		return !isIntLiteral(x) && !isIntLiteral(y)
	}
	return isComparison(op) && !slices.ContainsFunc([]syntax.Expr{x, y}, isNoAddress)
}

func isIntLiteral(e syntax.Expr) bool {
	literal, ok := e.(*syntax.Literal)
	return ok && literal.Token == syntax.INT
}

// isNoAddress is true of a literal that no pointer can equal.
func isNoAddress(e syntax.Expr) bool {
	literal, ok := e.(*syntax.Literal)
	if !ok {
		return false
	}
	n, _ := literal.Value.(int64)
	return literal.Token != syntax.INT || n > 0 && n < chunk.Reserved
}

func (r *rewriter) operator(at syntax.Position, op syntax.Token, y syntax.Expr) syntax.Expr {
	return &syntax.BinaryExpr{X: r.add(at, "$"+op.String(), &operator{in: r.in, op: op}), OpPos: at, Op: syntax.CIRCUMFLEX, Y: y}
}

func (r *rewriter) hook(at syntax.Position, name string, call func(starlark.Value) (starlark.Value, error), argument syntax.Expr) syntax.Expr {
	return &syntax.BinaryExpr{X: r.add(at, name, &hook{call: call}), OpPos: at, Op: syntax.CIRCUMFLEX, Y: argument}
}

func (r *rewriter) key(at syntax.Position, key syntax.Expr) syntax.Expr {
	if is[*syntax.Literal](key) {
		return key
	}
	return r.hook(at, "$key", r.in.checkKey, key)
}

// add returns an expression for value. Values of the same name must be alike.
func (r *rewriter) add(at syntax.Position, name string, value starlark.Value) syntax.Expr {
	if !r.added[name] {
		r.added[name], r.in.shared[name] = true, value
		r.prologue = append(r.prologue, assignment(at, name, &syntax.Ident{NamePos: at, Name: name}))
	}
	return &syntax.Ident{NamePos: at, Name: name}
}
