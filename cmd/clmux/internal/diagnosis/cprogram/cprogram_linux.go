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

// LinkLazily is Link for a library that may call functions of a program that is not there.
func LinkLazily(path string) error {
	_, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	return err
}

// Search does nothing: the dynamic linker has read its search path at the start.
func Search([]string) {}

// PrepareExit returns a function that ends the process as a return from main
// does. Call it before loading the libraries that will be named there.
//
// A Go program's start-up does not register the dynamic linker's exit handler,
// which runs last and calls each library's destructors. This stands in for it.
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
