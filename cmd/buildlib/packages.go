package main

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sourcePackage is a package that the program links, with its Go and assembly files by name.
type sourcePackage struct {
	listedPackage
	// standard holds Go's own files, unedited. ours holds the overlay's files, or all the files of a package outside the standard library.
	standard, ours map[string][]byte
	// linked has the symbols that go:linkname gives to local names.
	linked map[string]string
}

// readPackages reads a program and all that it imports.
func readPackages(tools *toolchain, replacements *overlay, program string) (packages []*sourcePackage, err error) {
	listing, err := tools.list("-deps", "-overlay", replacements.file, buildTag, program)
	if err != nil {
		return nil, err
	}
	for _, listed := range listing {
		p := &sourcePackage{listedPackage: listed, linked: map[string]string{}}
		if standard, isChanged := replacements.packages[listed.ImportPath]; isChanged {
			p.listedPackage = standard
			if p.ours, err = sourcesFor(tools, listed.ImportPath); err != nil {
				return nil, err
			}
			maps.DeleteFunc(p.ours, func(name string, _ []byte) bool { return !isGoOrAssembly(name) })
		}
		if err := p.readFiles(); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func isGoOrAssembly(name string) bool {
	return filepath.Ext(name) == ".go" || filepath.Ext(name) == ".s"
}

func (p *sourcePackage) readFiles() (err error) {
	files := map[string][]byte{}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.SFiles) {
		if !isGoOrAssembly(name) {
			continue
		}
		if files[name], err = os.ReadFile(filepath.Join(p.Dir, name)); err != nil {
			return err
		}
	}
	if p.Standard {
		p.standard = files
	} else {
		p.ours = files
	}
	for _, files := range []map[string][]byte{p.standard, p.ours} {
		for _, text := range files {
			for local, symbol := range linknames(text) {
				p.linked[local] = cmp.Or(symbol, p.linked[local])
			}
		}
	}
	return nil
}

// linknames maps the first word of each go:linkname directive to the second, which may be empty. Go 1.27 also has go:linknamestd.
func linknames(text []byte) map[string]string {
	found := map[string]string{}
	for _, words := range directives(text, "//go:linkname") {
		found[words[0]] = strings.Join(words[1:], "")
	}
	return found
}

// directives returns the arguments of each line that begins with a prefix and has any.
func directives(text []byte, prefix string) (found [][]string) {
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(bytes.TrimLeft(line, "\t "), []byte(prefix)) {
			continue
		}
		if words := strings.Fields(string(line)); len(words) > 1 {
			found = append(found, words[1:])
		}
	}
	return found
}

// symbolOf returns the linker's name for a local one.
func (p *sourcePackage) symbolOf(local string) string {
	return cmp.Or(p.linked[local], p.ImportPath+"."+local)
}

func (p *sourcePackage) mayDeclare(symbol string) bool {
	for _, linked := range p.linked {
		if linked == symbol {
			return true
		}
	}
	return strings.HasPrefix(symbol, p.ImportPath+".")
}
