// Package native loads libraries, calls their functions and reads their memory.
// It is the only importer of purego.
package native

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

// WordSize is the size of a pointer.
const WordSize = unsafe.Sizeof(uintptr(0))

// Words are a call's arguments. No function of OpenCL takes more.
type Words [16]uintptr

// FastCaller makes the calls in purego's place, if it is set before the first.
// The library sets it to a cgo function, which costs half as much.
var FastCaller func(function uintptr, words *Words) uintptr

// Call calls a C function whose arguments are each at most a word wide. An
// address among them must not be of Go memory, which may move: use a Block.
// It allocates nothing.
func Call(function uintptr, args ...uintptr) uintptr {
	var words Words
	return words.call(function, copy(words[:], args))
}

func (w *Words) call(function uintptr, count int) uintptr {
	// Either callee would move the words to the heap, and neither keeps them.
	// This is still a pointer, so it follows the stack if that moves.
	address := uintptr(unsafe.Pointer(w))
	hidden := *(**Words)(unsafe.Pointer(&address))
	if FastCaller != nil {
		return FastCaller(function, hidden)
	}
	result, _, _ := purego.SyscallN(function, hidden[:count]...)
	return result
}

// CallWide is Call for a function with 64-bit parameters, each marked by a bit of wide.
func CallWide(function uintptr, wide uint16, args ...uint64) uintptr {
	var words Words
	count := 0
	for i, arg := range args {
		words[count] = uintptr(arg)
		count++
		if WordSize == 4 && wide&(1<<i) != 0 {
			words[count] = uintptr(arg >> 32)
			count++
		}
	}
	return words.call(function, count)
}

// Convention is how a driver's functions treat the stack.
type Convention int

const (
	// Standard is the API's own convention: stdcall on 32-bit Windows.
	Standard Convention = iota
	// Cdecl functions, on 32-bit Windows, leave their arguments on the stack.
	Cdecl
)
