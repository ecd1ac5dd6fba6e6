package script

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// shareGlobals rewrites "x = 1" in an input as "$globals.x = 1". Starlark would
// give each input globals of its own, so a function from an earlier input would
// not see x change, as it does in a whole script.
func (in *Interpreter) shareGlobals(file *syntax.File) {
	in.shared["$globals"] = sharedGlobals{&starlarkstruct.Module{Name: "globals", Members: in.shared}}
	private := map[string]bool{resultName: true}
	var targets []*syntax.Expr
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.DefStmt: // which can only bind a plain name
			private[node.Name.Name] = true
			return false
		case *syntax.AssignStmt:
			targets = append(targets, &node.LHS)
		case *syntax.ForStmt:
			targets = append(targets, &node.Vars)
		}
		return true
	})
	for _, target := range targets {
		share(target, private)
	}
}

func share(target *syntax.Expr, private map[string]bool) {
	var parts []syntax.Expr
	switch e := (*target).(type) {
	case *syntax.Ident:
		if !private[e.Name] {
			*target = &syntax.DotExpr{X: &syntax.Ident{NamePos: e.NamePos, Name: "$globals"}, Dot: e.NamePos, NamePos: e.NamePos, Name: e}
		}
	case *syntax.ParenExpr:
		share(&e.X, private)
	case *syntax.TupleExpr:
		parts = e.List
	case *syntax.ListExpr:
		parts = e.List
	}
	for i := range parts {
		share(&parts[i], private)
	}
}

type sharedGlobals struct{ *starlarkstruct.Module }

func (g sharedGlobals) Attr(name string) (starlark.Value, error) {
	if value, ok := g.Members[name]; ok {
		return value, nil
	}
	return nil, fmt.Errorf("undefined: %s", name)
}

func (g sharedGlobals) SetField(name string, value starlark.Value) error {
	g.Members[name] = value
	return nil
}
