//go:build !freestanding

package dynlib

// StaticCode returns zeros: this code is not part of the static library.
func StaticCode() (start, end uintptr) { return 0, 0 }
