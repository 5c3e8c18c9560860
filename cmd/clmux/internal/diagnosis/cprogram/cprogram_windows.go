package cprogram

import (
	"golang.org/x/sys/windows"

	"clmux/internal/dynlib"
)

// Link loads a library as if the program had been linked with it.
func Link(path string) (dynlib.Library, error) { return dynlib.Open(path) }

// LinkLazily is the same as Link, since Windows has no lazy binding.
func LinkLazily(path string) error {
	_, err := Link(path)
	return err
}

// Search makes Windows look for DLLs in a program's folder before the system folders.
func Search(folders []string) {
	for _, folder := range folders {
		_ = windows.SetDllDirectory(folder) // It fails only for an invalid folder name.
	}
}

// PrepareExit returns a function that ends the process as a return from main does.
func PrepareExit() func([]dynlib.Library) { return func([]dynlib.Library) { windows.ExitProcess(0) } }
