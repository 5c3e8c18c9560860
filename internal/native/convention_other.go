//go:build !(windows && 386)

package native

// CallDetecting is Call for a function of one argument that also tells its convention.
func CallDetecting(function, arg uintptr) (uintptr, Convention) {
	return Call(function, arg), Standard
}
