// Package registry says where drivers, layers and settings are registered: in
// the environment, in files and in the Windows registry. It loads nothing.
package registry

import (
	"path/filepath"
	"strings"

	"clmux/internal/skip"
)

// Process is who is asking.
type Process struct {
	// LookupEnv reads a variable that the process may heed.
	LookupEnv func(name string) (string, bool)
	// Privileged processes take no path from a variable and read no user's file.
	Privileged bool
	// Names returns the names that the program goes by, for sections of the settings.
	Names func() []string
}

// Getenv returns a variable's value, or "" if it is not set.
func (p Process) Getenv(name string) string {
	value, _ := p.LookupEnv(name)
	return value
}

// PathVariable is Getenv for a variable that names a file or folder.
func (p Process) PathVariable(name string) string {
	if p.Privileged {
		return ""
	}
	return p.Getenv(name)
}

// Entry is one registration of a driver or layer.
type Entry struct {
	// Origin is the file, variable or registry key that holds the registration.
	Origin string
	// File is the name of the .icd or .lay file, if Origin is one.
	File string
	// Library is the name or path to load.
	Library string
	// Pinned entries come first, in the order given, and are not sorted.
	Pinned bool
	// Skip is why the entry is not to be loaded, or nil.
	Skip *skip.Error
}

// listed returns an entry for each library in a variable's list.
func listed(p Process, variable string, pinned bool) []Entry {
	entries := ignored(p, variable)
	for _, library := range splitPaths(p.PathVariable(variable)) {
		entries = append(entries, Entry{Origin: variable, Library: library, Pinned: pinned})
	}
	return entries
}

// ignored returns an entry for each path variable that is set, but not heeded.
func ignored(p Process, variables ...string) []Entry {
	var entries []Entry
	for _, variable := range variables {
		if p.Privileged && p.Getenv(variable) != "" {
			entries = append(entries, Entry{Origin: variable, Skip: skip.Because(skip.Ignored, "a privileged process takes no path from its environment")})
		}
	}
	return entries
}

func splitPaths(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == filepath.ListSeparator })
}
