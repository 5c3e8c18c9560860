package dynlib

import "clmux/internal/native"

// StaticCode bounds the static library's code, within the program or plug-in that links it. Elsewhere it is zero.
// Package exports sets it in the first call.
var StaticCode struct{ Start, End uintptr }

// IsStatic reports whether this is the static library.
func IsStatic() bool { return StaticCode.Start != 0 }

// SharedLibraryPath returns the file of clmux's shared library, or "" if this is not that.
func SharedLibraryPath() string {
	if module := ModuleAt(native.InLibrary()); module != nil && !IsStatic() {
		return module.AbsolutePath()
	}
	return ""
}

// PinSelf keeps the module that holds clmux loaded.
func PinSelf() {
	if module := ModuleAt(native.InLibrary()); module != nil {
		module.Pin()
	}
}
