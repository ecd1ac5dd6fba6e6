package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// resultName holds the value of an input that is an expression.
const resultName = "$result"

// compile turns source, which follows so many lines, into a program.
func (in *Interpreter) compile(source string, linesBefore int, atPrompt bool) (*starlark.Program, error) {
	scanned := scan(source, linesBefore)
	if err := in.reserve(float64(scanned.tokens) * tokenSize); err != nil {
		return nil, err
	}
	file, err := Dialect.Parse(in.file, syntax.FilePortion{Content: []byte(source), FirstLine: int32(linesBefore + 1), FirstCol: 1}, 0)
	if err != nil {
		return nil, blameBracket(err, scanned.Open)
	}
	if err := checkNesting(file); err != nil {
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
	in.noteGlobals(file)
	prologue := in.rewrite(file)
	if atPrompt {
		keepResult(file)
		in.shareGlobals(file)
	}
	file.Stmts = append(prologue, file.Stmts...)
	return starlark.FileProgram(file, isShared)
}

// blameBracket moves a syntax error to a bracket before it that is never closed.
// The parser notices only where the next lines stop making sense inside it.
func blameBracket(err error, open []Bracket) error {
	if e, ok := errors.AsType[syntax.Error](err); ok && strings.HasPrefix(e.Msg, "got ") {
		for _, bracket := range slices.Backward(open) {
			at := bracket.At // the error's place is the end of its token, which may be this bracket
			if at.Line < e.Pos.Line || at.Line == e.Pos.Line && at.Col+1 < e.Pos.Col || strings.HasPrefix(e.Msg, "got end of file") {
				return syntax.Error{Pos: at, Msg: fmt.Sprintf("this line's '%c' is never closed", bracket.Char)}
			}
		}
	}
	return err
}

// checkNesting refuses a chain such as 1 + 1 + ... that is too long to compile.
func checkNesting(file *syntax.File) (err error) {
	depth := 0
	var at syntax.Position
	syntax.Walk(file, func(node syntax.Node) bool {
		depth++
		switch node := node.(type) { // asking a node for its span would go down the whole chain
		case nil:
			depth -= 2
		case *syntax.BinaryExpr:
			at = node.OpPos
		case *syntax.DotExpr:
			at = node.Dot
		case *syntax.CallExpr:
			at = node.Lparen
		case *syntax.IndexExpr:
			at = node.Lbrack
		}
		if depth > deepestNesting && err == nil {
			err = syntax.Error{Pos: at, Msg: errTooDeep.Error()}
		}
		return err == nil
	})
	return err
}

// textOf returns the source of a short expression, or "".
func (in *Interpreter) textOf(expr syntax.Expr) string {
	if name, ok := expr.(*syntax.Ident); ok {
		return name.Name
	}
	const longest, longestLine = 24, 400
	start, end := expr.Span()
	line := in.SourceLine(in.file, int(start.Line))
	if start.Line != end.Line || end.Col-start.Col > longest || len(line) > longestLine {
		return ""
	}
	if _, ok := expr.(*syntax.IndexExpr); ok {
		end.Col++ // its span stops short of the bracket
	}
	text := []rune(line)
	return string(text[min(int(start.Col)-1, len(text)):min(int(end.Col)-1, len(text))])
}

// keepResult has an input that is one expression store its value.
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
		if name := global.First.Name; !in.isGlobal[name] {
			in.isGlobal[name] = true
			in.globals = append(in.globals, name)
		}
	}
}

func assignment(at syntax.Position, name string, value syntax.Expr) syntax.Stmt {
	return &syntax.AssignStmt{OpPos: at, Op: syntax.EQ, LHS: &syntax.Ident{NamePos: at, Name: name}, RHS: value}
}
