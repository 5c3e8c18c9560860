package native

import (
	"math"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// libcFunctions are the addresses of what this package calls in the C library.
type libcFunctions struct {
	dlopen, dlsym, dlclose, dlerror, dladdr, dlinfo uintptr
	getenv, getauxval, setCancelState               uintptr
}

// GlobalSymbol returns what a reference to name binds to in this process, or 0.
func GlobalSymbol(name string) uintptr {
	const rtldDefault = 0
	return Library(rtldDefault).Symbol(name)
}

// Getenv reads the host's environment as it is now.
func Getenv(name string) (string, bool) {
	key := NewString(name)
	defer key.Free()
	value := Call(libc.getenv, key.Address)
	if value == 0 {
		return "", false
	}
	return strings.Clone(StringAt(value, math.MaxInt)), true
}

// Privileged reports whether the process has rights that whoever started it lacks.
func Privileged() bool {
	const atSecure = 23
	return Call(libc.getauxval, atSecure) != 0 || unix.Geteuid() != unix.Getuid() || unix.Getegid() != unix.Getgid()
}

// InvocationName returns argv[0].
func InvocationName() string {
	variable := GlobalSymbol("program_invocation_name")
	if variable == 0 || *At[uintptr](variable) == 0 {
		return ""
	}
	return strings.Clone(StringAt(*At[uintptr](variable), unix.PathMax))
}

// pageReadable has the kernel do the read. Of the calls that report EFAULT,
// futex needs no descriptor and no sandbox forbids it.
func pageReadable(page uintptr) bool {
	const waitPrivate, unlikelyValue = 128, 0x636C6D78
	var noTime unix.Timespec
	var errno unix.Errno
	Unchecked(func() {
		_, _, errno = unix.RawSyscall6(unix.SYS_FUTEX, page, waitPrivate, unlikelyValue, uintptr(unsafe.Pointer(&noTime)), 0, 0)
	})
	return errno != unix.EFAULT
}
