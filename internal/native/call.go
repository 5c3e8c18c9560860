// Package native loads libraries, calls their functions and reads their memory.
// It is the only importer of purego.
package native

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

// WordSize is the size of a pointer.
const WordSize = unsafe.Sizeof(uintptr(0))

const maxWords = 20

// Call calls a C function whose arguments are each at most a word wide. An
// address among them must not be of Go memory, which may move: use a Block.
func Call(function uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}

// CallWide is Call for a function with 64-bit parameters, each marked by a bit of wide.
func CallWide(function uintptr, wide uint16, args ...uint64) uintptr {
	var words [maxWords]uintptr
	count := 0
	for i, arg := range args {
		words[count] = uintptr(arg)
		count++
		if WordSize == 4 && wide&(1<<i) != 0 {
			words[count] = uintptr(arg >> 32)
			count++
		}
	}
	return Call(function, words[:count]...)
}

// Convention is how a driver's functions treat the stack.
type Convention int

const (
	// Standard is the API's own convention: stdcall on 32-bit Windows.
	Standard Convention = iota
	// Cdecl functions, on 32-bit Windows, leave their arguments on the stack.
	Cdecl
)
