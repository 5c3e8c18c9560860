package hosting

import (
	"golang.org/x/sys/windows"

	"clmux/internal/native"
)

// Link loads a library as if the program had been linked with it.
func Link(path string) (native.Library, error) { return native.Open(path) }

// Exit ends the process as a return from main does, running the destructors of its libraries.
func Exit() { windows.ExitProcess(0) }
