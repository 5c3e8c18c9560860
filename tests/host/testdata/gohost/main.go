// Command gohost is a Go program that calls OpenCL, so that two Go runtimes share a process.
package main

/*
#include <stdint.h>
int clGetPlatformIDs(unsigned, void *, unsigned *), clRetainDevice(void *);
int clGetDeviceIDs(void *, uint64_t, unsigned, void *, unsigned *);
void *clGetExtensionFunctionAddress(const char *);

static int call(void) {
	void *platform, *device;
	return clGetPlatformIDs(1, &platform, 0) || clGetDeviceIDs(platform, 0xFFFFFFFF, 1, &device, 0) || clRetainDevice(device);
}

static const char *loader_name(void) {
	static char name[64];
	((int (*)(unsigned, size_t, void *, size_t *))clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD"))(3, sizeof name, name, 0);
	return name;
}
*/
import "C"

import (
	"fmt"
	"runtime"
	"sync"
)

func main() {
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for i := range 2000 {
				if C.call() != 0 {
					panic("a call failed")
				}
				if i%500 == 0 {
					runtime.GC()
				}
			}
		})
	}
	workers.Wait()
	// The host's own handler still turns a fault into a panic.
	defer func() { fmt.Println(C.GoString(C.loader_name()), recover() != nil) }()
	var nowhere *int
	fmt.Println(*nowhere)
}
