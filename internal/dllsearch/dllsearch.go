// Package dllsearch holds the order in which Windows seeks a DLL that a desktop
// program names without a folder.
package dllsearch

import "slices"

// Folders are the folders of one search. A search passes over those that it leaves empty.
type Folders struct {
	Program string
	// DLLDirectory is what the program gave SetDllDirectory.
	DLLDirectory              string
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
		{f.DLLDirectory, "SetDllDirectory", false},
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
