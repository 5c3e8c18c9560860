package ldso

import (
	"slices"
	"strings"

	"clmux/cmd/clmux/internal/shared/elffile"
	"clmux/registry"
)

// This file decides whether a program's libraries are compatible with a driver.

// OpenDriver simulates the program's OpenCL loader calling dlopen on a driver. Call LoadAll first. It returns nil if
// the driver is not found.
func (l *Linker) OpenDriver(driver registry.Entry) *Object {
	// The loader inherits the program's RPATH, and not its RUNPATH.
	caller := &Object{Image: new(elffile.Image), Parent: l.Program()}
	first := len(l.Objects)
	library := l.Load(driver.Library, caller).Object
	if beside := driver.LibraryBeside(); library == nil && beside != "" {
		library = l.Load(beside, caller).Object
	}
	_ = l.loadNeeded(first) // After too many lookups, the remaining dependencies count as not found.
	return library
}

// IsFromRPath reports whether an object was found through the program's RPATH.
func (l *Linker) IsFromRPath(object *Object) bool {
	return object.Why == "the RPATH of "+l.Program().Name()
}

// CanReplace reports whether o can be loaded instead of other: it defines all of other's symbol versions, and every
// symbol that users import from other.
func (o *Object) CanReplace(other *Object, users []*Object) bool {
	own := o.DefinedVersions()
	return o.Target == other.Target &&
		!slices.ContainsFunc(other.DefinedVersions(), func(name string) bool { return !slices.Contains(own, name) }) &&
		len(o.SymbolsLacking(other, users...)) == 0
}

// SymbolsLacking returns the symbols that users import and other defines, but o does not.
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

// Preloading returns a value for LD_PRELOAD that has library first, followed by the libraries in earlier.
func Preloading(library, earlier string) string { return strings.TrimSuffix(library+":"+earlier, ":") }
