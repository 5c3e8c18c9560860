package hosting

import (
	"github.com/ebitengine/purego"

	"clmux/internal/native"
)

// Link loads a library as if the program had been linked with it.
func Link(path string) (native.Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	return native.Library(handle), err
}

// Exit ends the process as a return from main does, running the destructors of its libraries.
func Exit() { native.Call(native.GlobalSymbol("exit"), 0) }
