package native

// LibcFunctions are the addresses of the C library's functions that cannot be
// looked up by name: dlsym's own family, and what is needed where dlsym may not be called.
type LibcFunctions struct {
	Dlopen, Dlsym, Dlclose, Dlerror, Dladdr, Dlinfo uintptr
	Getenv, Getauxval, SetCancelState               uintptr
	Newlocale, Uselocale, Freelocale                uintptr
	// Environ is the address of the variable environ.
	Environ uintptr
}
