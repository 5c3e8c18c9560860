// Package native calls C functions, and reads and allocates the memory that they use.
// In the library, which has the build tag freestanding, it calls C directly. The tool
// and the unit tests run on the standard Go runtime, and call through purego.
package native

import (
	"runtime"
	"unsafe"
)

// WordSize is the size of a pointer.
const WordSize = unsafe.Sizeof(uintptr(0))

// maxWords is the most that a call's arguments may take. No function of OpenCL takes more.
const maxWords = 16

// Call calls a C function whose arguments are each at most a word wide. An
// address among them must not be of a Go variable, which the standard runtime may
// move: use a Block or a Scratch. A 32-bit argument whose top bit may be set must be
// converted through int32, for riscv64. It allocates nothing.
func Call(function uintptr, args ...uintptr) uintptr {
	result, _ := call(function, unsafe.SliceData(args), min(len(args), maxWords))
	return result
}

// CallWide is Call for a function whose parameters are not all a word wide.
// Bit i of wide is set if parameter i has 64 bits, and bit i of narrow if it has 32.
func CallWide(function uintptr, wide, narrow uint16, args ...uint64) uintptr {
	if WordSize == 4 {
		return callSplitting(function, wide, args)
	}
	if runtime.GOARCH == "riscv64" {
		return callExtending(function, narrow, args)
	}
	result, _ := call(function, (*uintptr)(unsafe.Pointer(unsafe.SliceData(args))), min(len(args), maxWords))
	return result
}

// callExtending sign-extends the 32-bit arguments, as RISC-V's convention asks even of unsigned ones.
func callExtending(function uintptr, narrow uint16, args []uint64) uintptr {
	var words [maxWords]uintptr
	for i, arg := range args {
		if narrow>>i&1 != 0 {
			arg = uint64(int32(arg))
		}
		words[i] = uintptr(arg)
	}
	return Call(function, words[:len(args)]...)
}

// callSplitting passes each 64-bit argument as two words.
func callSplitting(function uintptr, wide uint16, args []uint64) uintptr {
	// On 386, zeroing the larger array would be a fifth of a short call's time.
	if wide == 0 && len(args) <= 5 {
		var few [5]uintptr
		for i, arg := range args {
			few[i] = uintptr(arg)
		}
		return Call(function, few[:len(args)]...)
	}
	var words [maxWords]uintptr
	count := 0
	for _, arg := range args {
		// Arm's convention starts a 64-bit argument at an even word.
		if runtime.GOARCH == "arm" && wide&1 != 0 {
			count += count & 1
		}
		words[count] = uintptr(arg)
		count++
		if wide&1 != 0 {
			words[count] = uintptr(arg >> 32)
			count++
		}
		wide >>= 1
	}
	return Call(function, words[:count]...)
}

// Convention is the calling convention of a driver's functions.
type Convention int

const (
	// Standard is the API's own convention: stdcall on 32-bit Windows.
	Standard Convention = iota
	// Cdecl functions, on 32-bit Windows, leave their arguments on the stack.
	Cdecl
)
