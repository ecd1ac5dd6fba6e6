package script

import (
	"fmt"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark has no hooks for some things that scripts need, so the syntax tree
// is adjusted before it is compiled. The names that this adds start with "$",
// which no script can write.

const resultName = "$result"

func (in *Interpreter) compile(source syntax.FilePortion, atPrompt bool) (*starlark.Program, error) {
	file, err := Dialect.Parse(in.file, source, 0)
	if err != nil {
		return nil, err
	}
	isShared := in.shared.Has
	if atPrompt {
		isShared = func(name string) bool { return in.shared.Has(name) || !starlark.Universe.Has(name) }
	}
	// This first pass tells a builtin from a variable of the same name.
	if err := resolve.File(file, isShared, starlark.Universe.Has); err != nil {
		return nil, err
	}
	for _, statement := range file.Stmts {
		_, runsOnce := statement.(*syntax.AssignStmt)
		if _, ok := statement.(*syntax.ExprStmt); ok {
			runsOnce = true
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			if _, ok := node.(*syntax.Comprehension); ok {
				runsOnce = false
			}
			in.adjust(node, runsOnce)
			return true
		})
	}
	in.noteGlobals(file)
	if atPrompt {
		keepResult(file)
		in.shareGlobals(file)
	}
	hoistAdded(file)
	return starlark.FileProgram(file, isShared)
}

// hoistAdded starts the file with "$f = $f" for each added name that it calls.
// That makes them globals, which Starlark finds by number and not by hashing.
func hoistAdded(file *syntax.File) {
	var hoisted []syntax.Stmt
	seen := map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			if f, ok := call.Fn.(*syntax.Ident); ok && f.Name[0] == '$' && !seen[f.Name] {
				seen[f.Name] = true
				hoisted = append(hoisted, assignment(f.NamePos, f.Name, &syntax.Ident{NamePos: f.NamePos, Name: f.Name}))
			}
		}
		return true
	})
	file.Stmts = append(hoisted, file.Stmts...)
}

func (in *Interpreter) adjust(node syntax.Node, runsOnce bool) {
	switch node := node.(type) {
	case *syntax.ExprStmt:
		if call, ok := node.X.(*syntax.CallExpr); ok && in.builtinCalled(call) != nil {
			in.siteAt(call.Lparen).unused = true
		}
	case *syntax.AssignStmt:
		if call, ok := node.RHS.(*syntax.CallExpr); ok && node.Op == syntax.EQ && in.builtinCalled(call) != nil {
			in.siteAt(call.Lparen).target = in.textOf(node.LHS)
		}
	case *syntax.CallExpr:
		if dot, ok := node.Fn.(*syntax.DotExpr); ok && (dot.Name.Name == "join" || dot.Name.Name == "replace") {
			node.Fn, node.Args = &syntax.Ident{NamePos: dot.NamePos, Name: "$method"}, append([]syntax.Expr{dot}, node.Args...)
		}
		b := in.builtinCalled(node)
		if b == nil {
			return
		}
		site := in.siteAt(node.Lparen)
		if len(node.Args) > 0 {
			site.firstArgument = in.textOf(node.Args[0])
		}
		if !runsOnce {
			// A builtin of its own spares the call from asking where it is.
			name := fmt.Sprintf("$%s:%d:%d", b.Name(), node.Lparen.Line, node.Lparen.Col)
			in.shared[name] = &builtin{function: b.function, in: in, site: site}
			node.Fn.(*syntax.Ident).Name = name
		}
	case *syntax.BinaryExpr:
		adjustOperator(node)
	}
}

func (in *Interpreter) builtinCalled(call *syntax.CallExpr) *builtin {
	if name, ok := call.Fn.(*syntax.Ident); ok {
		if binding, ok := name.Binding.(*resolve.Binding); ok && binding.Scope == resolve.Predeclared {
			b, _ := in.shared[name.Name].(*builtin)
			return b
		}
	}
	return nil
}

// textOf returns the source of a short expression, or "".
func (in *Interpreter) textOf(expr syntax.Expr) string {
	if name, ok := expr.(*syntax.Ident); ok {
		return name.Name
	}
	const longest, longestLine = 24, 400
	start, end := expr.Span()
	line := in.sources.Line(in.file, int(start.Line))
	if start.Line != end.Line || end.Col-start.Col > longest || len(line) > longestLine {
		return ""
	}
	if _, ok := expr.(*syntax.IndexExpr); ok {
		end.Col++ // its span stops short of the bracket
	}
	text := []rune(line)
	return string(text[min(int(start.Col)-1, len(text)):min(int(end.Col)-1, len(text))])
}

// keepResult has a piece that is one expression store its value.
func keepResult(file *syntax.File) {
	if len(file.Stmts) != 1 {
		return
	}
	if statement, ok := file.Stmts[0].(*syntax.ExprStmt); ok {
		file.Stmts[0] = assignment(syntax.Start(statement), resultName, statement.X)
	}
}

func (in *Interpreter) noteGlobals(file *syntax.File) {
	for _, global := range file.Module.(*resolve.Module).Globals {
		if name := global.First.Name; !in.shared.Has(name) || !slices.Contains(in.globals, name) {
			in.globals = append(in.globals, name)
		}
	}
}

func assignment(at syntax.Position, name string, value syntax.Expr) syntax.Stmt {
	return &syntax.AssignStmt{OpPos: at, Op: syntax.EQ, LHS: &syntax.Ident{NamePos: at, Name: name}, RHS: value}
}
