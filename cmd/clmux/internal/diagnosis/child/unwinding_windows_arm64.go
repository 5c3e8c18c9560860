package child

import (
	"runtime/debug"
	"unsafe"

	"golang.org/x/sys/windows"
)

// runtimeFunction is ARM64's RUNTIME_FUNCTION. Its addresses, like those in unwindRecord, are relative to the program's base.
type runtimeFunction struct{ start, record uint32 }

var (
	functionTable []runtimeFunction
	// unwindRecord is an .xdata record. As a static variable it lies in the program's image, after all the code.
	unwindRecord struct{ header, codes, handler uint32 }
)

// endOnExceptionsThatReachGo makes an exception that no driver handles end the process with its code. Go's linker
// writes no unwind tables for arm64, so Windows' search for a handler would fail at the first Go frame, and never
// reach the unhandled-exception filter. This gives all of Go's code a table that names a handler.
func endOnExceptionsThatReachGo() {
	const (
		longestFunction         = 1<<20 - 4
		hasHandler, oneCodeWord = 1 << 20, 1 << 27
		// In the order of the bytes: there is no prologue, the frame has 16 bytes, and the end twice. The handler never returns, so any size will do.
		codes = 0xE4_E4_01_E5
	)
	// If the search fails all the same, Go's own handler prints a traceback, and keeps the exception's code only at this level.
	debug.SetTraceback("crash")
	var program windows.Handle
	if windows.GetModuleHandleEx(windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, nil, &program) != nil {
		return
	}
	base := uintptr(program)
	unwindRecord.header, unwindRecord.codes = longestFunction/4|hasHandler|oneCodeWord, codes
	unwindRecord.handler = uint32(windows.NewCallback(endWithException) - base)
	record := uint32(uintptr(unsafe.Pointer(&unwindRecord)) - base)
	for start := uint32(0); start < record; start += longestFunction {
		functionTable = append(functionTable, runtimeFunction{start, record})
	}
	windows.RtlAddFunctionTable((*windows.RUNTIME_FUNCTION)(unsafe.Pointer(&functionTable[0])), uint32(len(functionTable)), base)
}
