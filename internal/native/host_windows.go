package native

import "golang.org/x/sys/windows"

// Link loads a library as if the program had been linked with it.
func Link(path string) (Library, error) { return Open(path) }

// Exit ends the process as a return from main does, running the destructors of its libraries.
func Exit() { windows.ExitProcess(0) }
