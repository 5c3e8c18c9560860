//go:build !freestanding

package native

import "github.com/ebitengine/purego"

var (
	libc = LibcFunctions{
		Dlopen: find("dlopen"), Dlsym: find("dlsym"), Dlclose: find("dlclose"), Dlerror: find("dlerror"),
		Dladdr: find("dladdr"), Dlinfo: find("dlinfo"),
		Getenv: find("getenv"), Getauxval: find("getauxval"), SetCancelState: find("pthread_setcancelstate"),
		Newlocale: find("newlocale"), Uselocale: find("uselocale"), Freelocale: find("freelocale"), Environ: find("environ"),
	}
	calloc, free = find("calloc"), find("free")
)

// Libc returns the functions of the process's C library.
func Libc() *LibcFunctions { return &libc }

func find(name string) uintptr {
	address, _ := purego.Dlsym(purego.RTLD_DEFAULT, name)
	return address
}

func tryAllocate(size int) uintptr { return Call(calloc, 1, uintptr(size)) }

func release(address uintptr) { Call(free, address) }
