package main

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// declaration is how one package declares a linker symbol. The compiler does not compare it with other packages' declarations of that symbol.
type declaration struct{ symbol, owner, signature string }

// A declaration's owner is a standard package, or one of these.
const overlayOwner, programOwner, cgoOwner = "overlay", "program", "cmd/cgo"

// inventory holds the declarations that a program matches only by symbol name, on one target.
type inventory struct {
	declarations map[declaration]bool
	// symbols are the names that were looked for, and standardOwners are the packages of Go's source that were searched.
	symbols, standardOwners map[string]bool
}

// assemblySymbol matches a symbol in Go assembly. Its groups are the package, which is empty for the file's own, and the name.
var assemblySymbol = regexp.MustCompile(`([\w∕]*)·(\w+)`)

// cgoCalls are the C functions that _overlay/runtime/cgo supplies to the code that cgo generates.
var cgoCalls = []string{"crosscall2", "_cgo_release_context", "_cgo_topofstack", "_cgo_wait_runtime_init_done"}

func takeInventory(goroot string, packages []*sourcePackage) (*inventory, error) {
	in := &inventory{map[declaration]bool{}, map[string]bool{}, map[string]bool{}}
	for _, p := range packages {
		if err := in.addSymbols(p); err != nil {
			return nil, err
		}
	}
	for _, p := range packages {
		if err := in.addDeclarations(p); err != nil {
			return nil, err
		}
	}
	return in, in.addCgoPrototypes(goroot)
}

// addSymbols records the symbols that our files name in a go:linkname or in assembly.
// For the overlay's files, it also records what they replace or call in their own package.
func (in *inventory) addSymbols(p *sourcePackage) error {
	add := func(symbol string) {
		if strings.Contains(symbol, ".") { // The rest are our own C.
			in.symbols[symbol] = true
		}
	}
	for name, text := range p.ours {
		if filepath.Ext(name) == ".s" {
			for _, match := range assemblySymbol.FindAllStringSubmatch(string(text), -1) {
				if match[1] != "" {
					add(strings.ReplaceAll(match[1], "∕", "/") + "." + match[2])
				} else if p.Standard {
					add(p.ImportPath + "." + match[2])
				}
			}
			continue
		}
		for local := range linknames(text) {
			add(p.symbolOf(local))
		}
		if !p.Standard {
			continue
		}
		add(p.ImportPath + ".init")
		file, err := parse(name, text)
		if err != nil {
			return err
		}
		for _, name := range standardNames(file) {
			add(p.symbolOf(name))
		}
	}
	return nil
}

// standardNames returns what a file of the overlay may replace or call. The compiler
// checks a call's types, but would not notice two results of one type changing places.
func standardNames(file *ast.File) (names []string) {
	for _, node := range declarations(file) {
		names = append(names, nameOf(node))
	}
	for node := range ast.Preorder(file) {
		if call, ok := node.(*ast.CallExpr); ok {
			if function, ok := call.Fun.(*ast.Ident); ok {
				names = append(names, function.Name)
			}
		}
	}
	return slices.DeleteFunc(names, isAddition)
}

func (in *inventory) addDeclarations(p *sourcePackage) error {
	if p.Standard {
		in.standardOwners[p.ImportPath] = true
	}
	// Most packages need not be parsed.
	if !slices.ContainsFunc(slices.Collect(maps.Keys(in.symbols)), p.mayDeclare) {
		return nil
	}
	owner := programOwner
	if p.Standard {
		owner = overlayOwner
	}
	if err := in.addFiles(p, owner, p.ours); err != nil {
		return err
	}
	return in.addFiles(p, p.ImportPath, p.standard)
}

func (in *inventory) addFiles(p *sourcePackage, owner string, files map[string][]byte) error {
	for name, text := range files {
		if filepath.Ext(name) != ".go" {
			continue
		}
		file, err := parse(name, text)
		if err != nil {
			return err
		}
		for _, node := range declarations(file) {
			symbol := p.symbolOf(nameOf(node))
			if !in.symbols[symbol] {
				continue
			}
			source := text[node.Pos()-file.FileStart : node.End()-file.FileStart]
			if nameOf(node) != "init" {
				in.declarations[declaration{symbol, owner, signatureOf(node, source)}] = true
			} else if erasesInit(owner, name) {
				in.declarations[declaration{symbol, owner, "erased from " + name + ", " + hashOf(source)}] = true
			}
		}
	}
	return nil
}

// signatureOf includes the names of parameters and results, since only they show a change of order within one type.
// A variable's type may come from its initial value, so that is hashed.
func signatureOf(node ast.Node, source []byte) string {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv != nil {
			return "(" + types.ExprString(node.Recv.List[0].Type) + ") " + types.ExprString(node.Type)
		}
		return types.ExprString(node.Type)
	case *ast.ValueSpec:
		if node.Values == nil {
			return "var " + types.ExprString(node.Type)
		}
	}
	return "var, " + hashOf(source)
}

// hashOf ignores comments and layout.
func hashOf(source []byte) string {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	sum := sha256.New()
	for _, kind, text := tokens.Scan(); kind != token.EOF; _, kind, text = tokens.Scan() {
		if kind != token.SEMICOLON {
			fmt.Fprintln(sum, kind, text)
		}
	}
	return fmt.Sprintf("hash %.8x", sum.Sum(nil))
}

func (in *inventory) addCgoPrototypes(goroot string) error {
	text, err := os.ReadFile(filepath.Join(goroot, "src", cgoOwner, "out.go"))
	if err != nil {
		return err
	}
	in.standardOwners[cgoOwner] = true
	for _, name := range cgoCalls {
		in.symbols[name] = true
		for _, match := range regexp.MustCompile(`extern ([\w *]+\b`+name+`\(.*?\));`).FindAllSubmatch(text, -1) {
			in.declarations[declaration{name, cgoOwner, string(match[1])}] = true
		}
	}
	return nil
}
