//go:build !guest

package native

import (
	"slices"
)

// Link loads a library as if the program had been linked with it.
func Link(path string) (Library, error) { return dlopen(path, rtldNow|rtldGlobal) }

// PrepareExit returns a function that ends the process as a return from main
// does. Call it before loading the libraries that will be named there.
//
// A Go program's start-up does not register the dynamic linker's exit handler,
// which runs last and calls each library's destructors. This stands in for it.
func PrepareExit() func(libraries []Library) {
	var loaded []Library
	Call(GlobalSymbol("__cxa_atexit"), NewCallback(func(uintptr) uintptr {
		for _, library := range slices.Backward(loaded) {
			for _, destructor := range slices.Backward(library.destructors()) {
				Call(destructor)
			}
		}
		return 0
	}), 0, 0)
	return func(libraries []Library) {
		loaded = libraries
		Call(GlobalSymbol("exit"), 0)
	}
}

func (l Library) destructors() []uintptr {
	const tagArray, tagArraySize = 26, 28
	dynamic := l.anchor()
	module := moduleAt(dynamic, false)
	if module == nil {
		return nil
	}
	tags := map[uintptr]uintptr{}
	for ; *At[uintptr](dynamic) != 0; dynamic += 2 * WordSize {
		tags[*At[uintptr](dynamic)] = *At[uintptr](dynamic + WordSize)
	}
	// Only a prelinked library does not begin at address 0, and then this falls outside it.
	array := module.base + tags[tagArray]
	if _, inside := findRange(module.ranges, array); !inside {
		return nil
	}
	return SliceAt[uintptr](array, int(tags[tagArraySize]/WordSize))
}
