package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// schedulerMarker is called in place of getg. See _overlay/runtime/freestanding_start.go.
const schedulerMarker = "freestandingNeedsScheduler"

var (
	// assemblyFunction matches a function from its TEXT line up to the next one. The first group is its name.
	assemblyFunction = regexp.MustCompile(`(?m)^TEXT\s+(?:runtime)?·(\w+).*\n(?:(?:[^T\n].*)?\n)*`)
	// usesGoroutine matches assembly that follows g to its thread or its saved registers.
	usesGoroutine = regexp.MustCompile(`\bg_(m|sched)\b`)
)

// editor renames the functions and variables of a standard package that the overlay replaces.
type editor struct {
	pkg string
	// inGo and inAssembly are the names that the overlay defines in Go and in assembly.
	inGo, inAssembly map[string]bool
	// notFound are the names to replace that have not yet been seen in the package.
	notFound      map[string]bool
	needScheduler []string
}

func newEditor(pkg string, ours map[string][]byte) (*editor, error) {
	e := &editor{pkg: pkg, inGo: map[string]bool{}, inAssembly: map[string]bool{}}
	for name, text := range ours {
		if filepath.Ext(name) == ".s" {
			for _, match := range assemblyFunction.FindAllSubmatch(text, -1) {
				e.inAssembly[string(match[1])] = true
			}
			continue
		}
		file, err := parse(name, text)
		if err != nil {
			return nil, err
		}
		for _, node := range declarations(file) {
			e.inGo[nameOf(node)] = true
		}
	}
	e.notFound = maps.Clone(e.inGo)
	maps.Copy(e.notFound, e.inAssembly)
	maps.DeleteFunc(e.notFound, func(name string, _ bool) bool { return isAddition(name) })
	return e, nil
}

// isAddition reports whether a name in the overlay is an addition, which replaces nothing.
func isAddition(name string) bool { return strings.HasPrefix(name, "freestanding") }

func parse(name string, text []byte) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
}

// declarations returns a file's functions, and the specs of its package-level variables.
func declarations(file *ast.File) (nodes []ast.Node) {
	for _, declaration := range file.Decls {
		if group, ok := declaration.(*ast.GenDecl); !ok {
			nodes = append(nodes, declaration)
		} else if group.Tok == token.VAR {
			for _, spec := range group.Specs {
				nodes = append(nodes, spec)
			}
		}
	}
	return nodes
}

// nameOf returns Variable, Function or Type.Method.
func nameOf(declaration ast.Node) string {
	function, isFunction := declaration.(*ast.FuncDecl)
	switch {
	case !isFunction:
		return declaration.(*ast.ValueSpec).Names[0].Name
	case function.Recv == nil:
		return function.Name.Name
	default:
		return strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + function.Name.Name
	}
}

// change puts text in place of the bytes from start to end.
type change struct {
	start, end int
	text       string
}

// edit returns a file of standard Go with the declarations that the overlay replaces renamed. Every line keeps its number.
func (e *editor) edit(name string, text []byte) ([]byte, error) {
	var changes []change
	if filepath.Ext(name) == ".s" {
		changes = e.changeAssembly(text)
	} else {
		file, err := parse(name, text)
		if err != nil {
			return nil, err
		}
		if changes, err = e.changeGo(name, file); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return b.start - a.start })
	edited := slices.Clone(text)
	for _, c := range changes {
		edited = slices.Replace(edited, c.start, c.end, []byte(c.text)...)
	}
	return edited, nil
}

// changeGo renames the replaced declarations and the erased init functions to _.
// They are then not compiled, but the file's imports are still used.
func (e *editor) changeGo(name string, file *ast.File) (changes []change, err error) {
	replace := func(start, end token.Pos, text string) {
		changes = append(changes, change{int(start - file.FileStart), int(end - file.FileStart), text})
	}
	for _, node := range declarations(file) {
		erase := e.inGo[nameOf(node)]
		if nameOf(node) == "init" {
			decision, err := decideInit(e.pkg, name)
			if err != nil {
				return nil, err
			}
			erase = decision == eraseInit
		}
		if !erase {
			continue
		}
		delete(e.notFound, nameOf(node))
		switch node := node.(type) {
		case *ast.FuncDecl:
			replace(node.Name.Pos(), node.Name.End(), "_")
		case *ast.ValueSpec: // One variable. Its initial value is wrapped in a function, so that it is never computed.
			replace(node.Pos(), node.Values[0].Pos(), "_ = func() { _ = ")
			replace(node.End(), node.End(), " }")
		}
	}
	for node := range ast.Preorder(file) {
		if call, ok := node.(*ast.CallExpr); ok && e.pkg == "runtime" && isNamed(call.Fun, "getg") {
			replace(call.Fun.Pos(), call.Fun.End(), schedulerMarker)
		}
	}
	return changes, nil
}

func isNamed(expression ast.Expr, name string) bool {
	identifier, ok := expression.(*ast.Ident)
	return ok && identifier.Name == name
}

// changeAssembly renames the replaced functions, and records the other functions that need a real goroutine.
func (e *editor) changeAssembly(text []byte) (changes []change) {
	for _, match := range assemblyFunction.FindAllSubmatchIndex(text, -1) {
		switch name := string(text[match[2]:match[3]]); {
		case e.inGo[name] || e.inAssembly[name]:
			delete(e.notFound, name)
			changes = append(changes, change{match[2], match[3], "standard_" + name})
		case usesGoroutine.Match(text[match[0]:match[1]]):
			e.needScheduler = append(e.needScheduler, e.pkg+"."+name)
		}
	}
	return changes
}
