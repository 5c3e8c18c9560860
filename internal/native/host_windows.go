//go:build !guest

package native

import "golang.org/x/sys/windows"

// Link loads a library as if the program had been linked with it.
func Link(path string) (Library, error) { return Open(path) }

// PrepareExit returns a function that ends the process as a return from main does.
func PrepareExit() func([]Library) { return func([]Library) { windows.ExitProcess(0) } }
