package exports

// // The static library overrides this. See cmd/buildlib/archive.go.
// __attribute__((common)) void (*freestanding_static_code[2])(void);
import "C"

import (
	"unsafe"

	"clmux/internal/dynlib"
)

func findStaticCode() {
	bounds := (*[2]uintptr)(unsafe.Pointer(&C.freestanding_static_code))
	dynlib.StaticCode.Start, dynlib.StaticCode.End = bounds[0], bounds[1]
}
