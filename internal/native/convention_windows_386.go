package native

import "github.com/ebitengine/purego"

// detectingCall is the address of a C function in convention_windows_386.s.
var detectingCall uintptr

// CallDetecting is Call for a function of one argument that also tells its convention.
func CallDetecting(function, arg uintptr) (uintptr, Convention) {
	result, popped, _ := purego.SyscallN(detectingCall, function, arg)
	if popped == 0 {
		return result, Cdecl
	}
	return result, Standard
}
