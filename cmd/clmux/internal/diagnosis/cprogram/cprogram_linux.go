package cprogram

import (
	"slices"

	"github.com/ebitengine/purego"

	"clmux/internal/dynlib"
	"clmux/internal/elfimage"
	"clmux/internal/native"
)

// Link loads a library as if the program had been linked with it.
func Link(path string) (dynlib.Library, error) { return dynlib.OpenGlobal(path) }

// LinkLazily is Link with RTLD_LAZY, for a library that imports functions from its program, which is not loaded here.
func LinkLazily(path string) error {
	_, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	return err
}

// Search does nothing on Linux, where the dynamic linker reads its search path only when the process starts.
func Search([]string) {}

// PrepareExit returns a function that ends the process as a return from C's main does, and runs the destructors of the
// libraries passed to it. Call PrepareExit before loading those libraries.
//
// A C program's start-up code registers the dynamic linker's exit handler, which runs last and calls each library's
// destructors. A Go program's does not, so PrepareExit registers an equivalent.
func PrepareExit() func(libraries []dynlib.Library) {
	var loaded []dynlib.Library
	native.Call(dynlib.GlobalSymbol("__cxa_atexit"), NewCallback(func(uintptr) uintptr {
		for _, library := range slices.Backward(loaded) {
			for _, destructor := range slices.Backward(destructors(library)) {
				native.Call(destructor)
			}
		}
		return 0
	}), 0, 0)
	return func(libraries []dynlib.Library) {
		loaded = libraries
		native.Call(dynlib.GlobalSymbol("exit"), 0)
	}
}

func destructors(library dynlib.Library) []uintptr {
	if module := library.Module(); module != nil {
		if image, ok := elfimage.FromMemory(module.Base); ok {
			return image.Destructors()
		}
	}
	return nil
}
