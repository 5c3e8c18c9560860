// Package dllsearch says where Windows searches for a DLL that is named without a folder, both by default and with
// this process's current settings.
package dllsearch

import (
	"slices"
	"strings"
)

// Folders are the folders of one search. Empty ones are skipped.
type Folders struct {
	Program                   string
	System, System16, Windows string
	Current                   string
	Path                      []string
}

// Place is a folder, or a file in it, with the rule that puts it in the search.
type Place struct {
	Path, Why string
	// OfWindows marks Windows' own folders.
	OfWindows bool
}

// InOrder returns the folders as Windows tries them.
func (f Folders) InOrder() []Place {
	places := []Place{
		{f.Program, "the program's folder", false},
		{f.System, "the system folder", true},
		{f.System16, "the 16-bit system folder", true},
		{f.Windows, "the Windows folder", true},
		{f.Current, "the current folder", false},
	}
	for _, folder := range f.Path {
		places = append(places, Place{folder, "PATH", false})
	}
	return slices.DeleteFunc(places, func(place Place) bool { return place.Path == "" })
}

// Split returns the folders of a list such as PATH. Unlike a shell, the search
// for a DLL gives quotes no meaning.
func Split(list string) []string { return strings.Split(list, ";") }
