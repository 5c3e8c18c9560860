//go:build !guest

package native

import "github.com/ebitengine/purego"

var (
	libc = libcFunctions{
		dlopen: find("dlopen"), dlsym: find("dlsym"), dlclose: find("dlclose"), dlerror: find("dlerror"),
		dladdr: find("dladdr"), dlinfo: find("dlinfo"),
		getenv: find("getenv"), getauxval: find("getauxval"), setCancelState: find("pthread_setcancelstate"),
	}
	calloc, free = find("calloc"), find("free")
)

func find(name string) uintptr {
	address, _ := purego.Dlsym(purego.RTLD_DEFAULT, name)
	return address
}

func tryAllocate(size int) uintptr { return Call(calloc, 1, uintptr(size)) }

func release(address uintptr) { Call(free, address) }
