package native

// detectingCall is the address of a C function in convention_windows_386.s.
var detectingCall uintptr

// CallDetecting calls a function of one argument, and also returns its calling convention.
func CallDetecting(function, arg uintptr) (uintptr, Convention) {
	args := [...]uintptr{function, arg}
	result, popped := call(detectingCall, &args[0], len(args))
	if popped == 0 {
		return result, Cdecl
	}
	return result, Standard
}
