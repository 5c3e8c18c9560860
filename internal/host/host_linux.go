package host

import (
	"math"
	"strings"

	"golang.org/x/sys/unix"

	"clmux/internal/dynlib"
	"clmux/internal/native"
)

// Getenv reads the host's environment as it is now.
func Getenv(name string) (string, bool) {
	key := native.NewString(name)
	defer key.Free()
	value := native.Call(native.Libc().Getenv, key.Address)
	if value == 0 {
		return "", false
	}
	return strings.Clone(native.StringAt(value, math.MaxInt)), true
}

// EachVariable visits the host's environment as it is now, and reports whether it could. The strings are valid only
// during each visit. It allocates nothing.
func EachVariable(visit func(name, value string)) bool {
	list := *native.At[uintptr](native.Libc().Environ)
	// This follows clearenv, but also RTLD_DEEPBIND, which binds us to libc's unused copy if the program has its own.
	if list == 0 {
		return false
	}
	for at := list; *native.At[uintptr](at) != 0; at += native.WordSize {
		if name, value, found := strings.Cut(native.StringAt(*native.At[uintptr](at), math.MaxInt), "="); found {
			visit(name, value)
		}
	}
	return true
}

// Privileged reports whether the kernel set AT_SECURE, as it does for a setuid program or one with file capabilities.
// A later change of IDs does not count: the environment still came from a user who had the process's original rights.
func Privileged() bool {
	const atSecure = 23
	return native.Call(native.Libc().Getauxval, atSecure) != 0
}

// InvocationName returns argv[0].
func InvocationName() string {
	variable := dynlib.GlobalSymbol("program_invocation_name")
	if variable == 0 || *native.At[uintptr](variable) == 0 {
		return ""
	}
	return strings.Clone(native.StringAt(*native.At[uintptr](variable), unix.PathMax))
}

// HasSanitizer reports whether the runtime of a sanitizer is in the process.
func HasSanitizer() bool {
	for sanitizer := range strings.FieldsSeq("asan hwasan lsan msan tsan") {
		if dynlib.GlobalSymbol("__"+sanitizer+"_init") != 0 {
			return true
		}
	}
	return false
}
