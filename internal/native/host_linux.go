package native

import "github.com/ebitengine/purego"

// Link loads a library as if the program had been linked with it.
func Link(path string) (Library, error) { return dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL) }

// Exit ends the process as a return from main does, running the destructors of its libraries.
func Exit() { Call(GlobalSymbol("exit"), 0) }
