//go:build !(windows && 386)

package native

// CallDetecting calls a function of one argument, and also returns its calling convention.
func CallDetecting(function, arg uintptr) (uintptr, Convention) {
	return Call(function, arg), Standard
}
