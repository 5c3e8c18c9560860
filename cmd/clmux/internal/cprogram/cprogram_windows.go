package cprogram

import (
	"golang.org/x/sys/windows"

	"clmux/internal/dynlib"
)

// Link loads a library as if the program had been linked with it.
func Link(path string) (dynlib.Library, error) { return dynlib.Open(path) }

// PrepareExit returns a function that ends the process as a return from main does.
func PrepareExit() func([]dynlib.Library) { return func([]dynlib.Library) { windows.ExitProcess(0) } }
