//go:build freestanding

package dynlib

// // The static library overrides this. See cmd/buildlib/archive.go.
// __attribute__((common)) void (*freestanding_static_code[2])(void);
import "C"

import "unsafe"

// StaticCode returns the bounds of the static library's code, within the program or plug-in that links it. The shared library returns zeros.
func StaticCode() (start, end uintptr) {
	bounds := (*[2]uintptr)(unsafe.Pointer(&C.freestanding_static_code))
	return bounds[0], bounds[1]
}
