package ldso

import (
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/elffile"
	"clmux/registry"
)

// This file holds what tells whether a program's libraries suit a driver.

// OpenDriver loads a driver as the program's loader would, once LoadAll has run. It returns nil if none is found.
func (l *Linker) OpenDriver(driver registry.Entry) *Object {
	// The loader inherits the program's RPATH, and not its RUNPATH.
	caller := &Object{Image: new(elffile.Image), Parent: l.Program()}
	first := len(l.Objects)
	library := l.Load(driver.Library, caller).Object
	if beside := driver.LibraryBeside(); library == nil && beside != "" {
		library = l.Load(beside, caller).Object
	}
	_ = l.loadNeeded(first) // Too many lookups leave its dependencies not found.
	return library
}

// IsFromRPath reports whether the program's RPATH led to an object.
func (l *Linker) IsFromRPath(object *Object) bool {
	return object.Why == "the RPATH of "+l.Program().Name()
}

// CanReplace reports whether the object has every symbol version of another, and all that some users import from that.
func (o *Object) CanReplace(other *Object, users []*Object) bool {
	own := o.DefinedVersions()
	return o.Target == other.Target &&
		!slices.ContainsFunc(other.DefinedVersions(), func(name string) bool { return !slices.Contains(own, name) }) &&
		len(o.SymbolsLacking(other, users...)) == 0
}

// SymbolsLacking returns what some users import that another library defines, and this one does not.
func (o *Object) SymbolsLacking(other *Object, users ...*Object) (lacking []string) {
	has, should := o.defined(), other.defined()
	for _, user := range users {
		imports, _ := user.Symbols("") // A damaged file imports nothing.
		for _, symbol := range imports {
			if !symbol.Defined && !symbol.Weak && should[symbol.Name] && !has[symbol.Name] {
				lacking = append(lacking, symbol.Name)
			}
		}
	}
	return lacking
}

func (o *Object) defined() map[string]bool {
	names := map[string]bool{}
	symbols, _ := o.Symbols("") // A damaged file defines nothing.
	for _, symbol := range symbols {
		names[symbol.Name] = names[symbol.Name] || symbol.Defined
	}
	return names
}

// Preloading returns the value of LD_PRELOAD that puts a library before those of an earlier value.
func Preloading(library, earlier string) string { return strings.TrimSuffix(library+":"+earlier, ":") }
