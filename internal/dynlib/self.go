package dynlib

import "clmux/internal/native"

// IsStatic reports whether this is the static library, which is part of a program or a plug-in.
func IsStatic() bool {
	start, _ := StaticCode()
	return start != 0
}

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
