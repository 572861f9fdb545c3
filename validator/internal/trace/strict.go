package trace

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A strict walk serves a proof that a command changes nothing, so it reports what
// it cannot follow, where the usual walk gives the benefit of the doubt.

// watch reports an assignment, and forgets a value that depends on a branch.
func (w *walker) watch(name string, v variable) variable {
	w.report(Step{Kind: Assign, Program: name, Text: strings.Join(v.values, " "), Exported: v.exported})
	if w.guards > 0 {
		v.values = []string{Unknown}
	}
	return v
}

// isSocketPath reports whether bash would connect to a host for a redirection.
func isSocketPath(file string) bool {
	return strings.HasPrefix(file, "/dev/tcp/") || strings.HasPrefix(file, "/dev/udp/")
}

// holdsOpaque looks for the ways in which bash evaluates a value as code, as it
// does with a subscript in arithmetic, and for what redefines a command.
func (w *walker) holdsOpaque(stmts []*syntax.Stmt) (opaque bool) {
	pending := slices.Clone(stmts)
	for len(pending) > 0 && !opaque && !w.stopped {
		stmt := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		w.visitNodes(stmt, func(node syntax.Node) bool {
			if inner, ok := node.(*syntax.Stmt); ok && inner != stmt {
				pending = append(pending, inner)
				return false
			}
			opaque = opaque || isOpaque(node)
			return !opaque
		})
	}
	return opaque
}

func isOpaque(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl, *syntax.CoprocClause, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ArithmCmd:
		return true
	case *syntax.ExtGlob:
		return strings.ContainsAny(node.Pattern.Value, "$`<>")
	case *syntax.Redirect:
		return node.N != nil && strings.HasPrefix(node.N.Value, "{")
	case *syntax.DeclClause:
		isOption := func(arg *syntax.Assign) bool { return arg.Name == nil }
		return node.Variant.Value != "export" || slices.ContainsFunc(node.Args, isOption)
	case *syntax.Assign:
		return !isConstant(node.Index)
	case *syntax.ArrayElem:
		return !isConstant(node.Index)
	case *syntax.ArithmExp:
		return !isConstant(node.X)
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar
	case *syntax.BinaryTest:
		compares := []syntax.BinTestOperator{
			syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr,
		}
		left, _ := node.X.(*syntax.Word)
		right, _ := node.Y.(*syntax.Word)
		return slices.Contains(compares, node.Op) && (left == nil || right == nil || !isConstant(left) || !isConstant(right))
	case *syntax.ParamExp:
		assigns := []syntax.ParExpOperator{syntax.OtherParamOps, syntax.AssignUnset, syntax.AssignUnsetOrNull}
		return node.Excl || !isConstant(node.Index) || node.Exp != nil && slices.Contains(assigns, node.Exp.Op) ||
			node.Slice != nil && (!isConstant(node.Slice.Offset) || !isConstant(node.Slice.Length))
	}
	return false
}

// isConstant reports whether arithmetic names no variable.
func isConstant(expr syntax.ArithmExpr) bool {
	for {
		switch e := expr.(type) {
		case nil:
			return true
		case *syntax.Word:
			return e.Lit() != "" && strings.Trim(e.Lit(), "0123456789@*") == ""
		case *syntax.ParenArithm:
			expr = e.X
		case *syntax.UnaryArithm:
			expr = e.X
		case *syntax.BinaryArithm:
			if !isConstant(e.Y) {
				return false
			}
			expr = e.X
		default:
			return false
		}
	}
}
