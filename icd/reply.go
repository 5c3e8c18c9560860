package icd

import (
	"clmux/internal/cl"
	"clmux/internal/native"
)

// Reply gives an answer through the last three arguments of a clGetXxxInfo function.
func Reply(answer []byte, size, value, sizeOut uint64) cl.Status {
	if value != 0 && size < uint64(len(answer)) {
		return cl.InvalidValue
	}
	if value != 0 {
		copy(native.SliceAt[byte](uintptr(value), len(answer)), answer)
	}
	if sizeOut != 0 {
		*native.At[uintptr](uintptr(sizeOut)) = uintptr(len(answer))
	}
	return cl.Success
}
